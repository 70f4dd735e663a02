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
        if entry.key == wanted:
            return entry.scan
    return None


def put(path: str, taken: bytes, scan: Scan) -> None:
    with suppress(OSError, UnicodeError):
        os.makedirs(user_cache("audit"), mode=0o700, exist_ok=True)
        data = msgspec.msgpack.encode(_Entry(taken, scan))
        files.write_bytes(_place(path), data, durable=False)


def prune() -> None:
    with suppress(OSError):
        entries = os.scandir(user_cache("audit"))
        newest_first = sorted(entries, key=lambda entry: -entry.stat().st_mtime)
        for rank, entry in enumerate(newest_first):
            age = time.time() - entry.stat().st_mtime
            if age > _KEPT_FOR or rank >= _MOST:
                os.unlink(entry.path)


def _place(path: str) -> str:
    name = os.fsencode(path)
    return user_cache("audit", checksum(name))
