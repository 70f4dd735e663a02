"""What the user chose for each store. It is kept in their own folder, where no `git pull` can reach."""

from __future__ import annotations

import os

from continuity.store.paths import Store, user_config

_HEADER = b"# continuity stores, format 1"
HOOKS = "hooks"


def unattended(host: str) -> str:
    return f"unattended:{host}"


def has(root: str, choice: str = HOOKS) -> bool:
    rows = _rows()
    return _row(root, choice) in rows or any(row in rows for row in _lasting_rows(root, choice))


def roots() -> list[str]:
    rows = (os.fsdecode(row).partition("\t") for row in _rows())
    return [root for choice, _, root in rows if choice == HOOKS]


def choose(root: str, choice: str = HOOKS, chosen: bool = True) -> None:
    from continuity.store import files

    own = [_row(root, choice), *_lasting_rows(root, choice)]
    before = _rows()
    if all((row in before) == chosen for row in own):
        return
    os.makedirs(user_config(), exist_ok=True)
    with files.locked(user_config("stores.lock")):
        rows = [row for row in _rows() if row != _HEADER and row not in own]
        if chosen:
            rows += own
        files.write_bytes(user_config("stores"), b"\n".join([_HEADER, *rows, b""]))


def _lasting_rows(root: str, choice: str) -> list[bytes]:
    """With no main worktree, the root goes when its worktree does. Then the choice is known by the record."""
    store = Store(root)
    if store.has_main_worktree:
        return []
    return [_row(store.record, f"record:{choice}")]


def _row(root: str, choice: str) -> bytes:
    return os.fsencode(f"{choice}\t{os.path.normcase(root)}".replace("\n", "\0"))


def _rows() -> list[bytes]:
    try:
        with open(user_config("stores"), "rb") as file:
            return file.read().splitlines()
    except FileNotFoundError:
        return []
