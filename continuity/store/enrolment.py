"""What the user chose for each store. It is kept in their own folder, where no `git pull` can reach."""

import os

from continuity.store.paths import user_config

_HEADER = b"# continuity stores, format 1"
HOOKS = "hooks"


def unattended(host: str) -> str:
    return f"unattended:{host}"


def has(root: str, choice: str = HOOKS) -> bool:
    return _row(root, choice) in _rows()


def roots() -> list[str]:
    rows = (os.fsdecode(row).partition("\t") for row in _rows())
    return [root for choice, _, root in rows if choice == HOOKS]


def choose(root: str, choice: str = HOOKS, chosen: bool = True) -> None:
    from continuity.store import files

    if has(root, choice) == chosen:
        return
    os.makedirs(user_config(), exist_ok=True)
    with files.locked(user_config("stores.lock")):
        rows = [row for row in _rows() if row not in (_HEADER, _row(root, choice))]
        rows += [_row(root, choice)] if chosen else []
        files.write_bytes(user_config("stores"), b"\n".join([_HEADER, *rows, b""]))


def _row(root: str, choice: str) -> bytes:
    return os.fsencode(f"{choice}\t{os.path.normcase(root)}".replace("\n", "\0"))


def _rows() -> list[bytes]:
    try:
        with open(user_config("stores"), "rb") as file:
            return file.read().splitlines()
    except FileNotFoundError:
        return []
