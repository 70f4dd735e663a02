"""Scans of transcripts that have not changed since. Losing the cache loses only time."""

from __future__ import annotations

import os
import time
from contextlib import suppress

import msgspec

from continuity import __version__
from continuity.audit.scan import Scan
from continuity.checksum import checksum
from continuity.store import files
from continuity.store.paths import user_cache

FORMAT = 3
_KEPT_FOR = 30 * 24 * 3600
_MOST = 20_000


class _Entry(msgspec.Struct):
    key: bytes
    scan: Scan


def key(path: str) -> bytes:
    """Take it before reading, so that a transcript that grows meanwhile is read again."""
    return os.fsencode(f"{FORMAT} {__version__} {files.signature(path)} {path}")


def get(path: str, wanted: bytes) -> Scan | None:
    with suppress(OSError, ValueError), open(_place(path), "rb") as file:
        entry = msgspec.msgpack.decode(file.read(), type=_Entry)
        return entry.scan if entry.key == wanted else None
    return None


def put(path: str, taken: bytes, scan: Scan) -> None:
    with suppress(OSError, UnicodeError):
        os.makedirs(user_cache("audit"), mode=0o700, exist_ok=True)
        files.write_bytes(_place(path), msgspec.msgpack.encode(_Entry(taken, scan)), durable=False)


def prune() -> None:
    with suppress(OSError):
        ages = sorted((time.time() - entry.stat().st_mtime, entry.path) for entry in os.scandir(user_cache("audit")))
        for rank, (age, path) in enumerate(ages):
            if age > _KEPT_FOR or rank >= _MOST:
                os.unlink(path)


def _place(path: str) -> str:
    name = os.fsencode(path)
    return user_cache("audit", checksum(name))
