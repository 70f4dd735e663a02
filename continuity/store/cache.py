"""Parsed documents, so that reading one needs no parser. Losing the cache loses only time."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from continuity import __version__
from continuity.record import Json
from continuity.store import files
from continuity.store.paths import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def place(store: Store, name: str) -> str:
    with suppress(OSError):
        files.private_folder(store.run_path())
    return store.run_path("cache", f"{name}.cache")


def parsed(path: str, text: str, parse: Callable[[], Json]) -> Json:
    # By content, not by stat: two edits within one tick of the file system's clock would look alike.
    data = text.encode("utf-8", "replace")
    key = f"{__version__} {len(data)} {zlib.crc32(data)} {zlib.adler32(data)}"
    entry = _entry(path)
    if entry.get("key") != key:
        entry = {"key": key, "value": parse()}
        with suppress(OSError):  # readers work on a read-only store
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            files.write_bytes(path, files.pack(entry), durable=False)
    return dict(entry["value"])


def last_parsed(path: str) -> Json:
    return dict(_entry(path).get("value", {}))


def _entry(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            entry = files.unpack(file.read())
    except OSError:
        return {}
    return entry if entry and isinstance(entry.get("value"), dict) else {}
