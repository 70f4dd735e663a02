"""A headless hop's output. It goes straight to a file, so that the hop survives its runner."""

from __future__ import annotations

import os

from continuity.store import files
from continuity.store.paths import Store

_KEPT = 50
_MAX_BYTES = 2 << 20
_TAIL_BYTES = 256 << 10


def make_room(store: Store) -> None:
    os.makedirs(store.run_path("logs"), exist_ok=True)
    files.keep_newest(store.run_path("logs"), _KEPT - 1)


def tail(log: str) -> str:
    if not os.path.exists(log):
        return ""
    with open(log, "rb") as file:
        file.seek(max(0, os.path.getsize(log) - _TAIL_BYTES))
        return file.read(_TAIL_BYTES).decode("utf-8", "replace")


def bound(log: str) -> bool:
    """In place, since the hop has it open for appending. Says whether it was cut."""
    if os.path.getsize(log) <= _MAX_BYTES:
        return False
    kept = tail(log)
    os.truncate(log, 0)
    with open(log, "a", encoding="utf-8", newline="") as file:
        file.write(f"[earlier output dropped]\n{kept}")
    return True
