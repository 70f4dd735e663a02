"""Digests of files and of a whole tree, by content: a commit, a checkout or a touch changes none."""

from __future__ import annotations

import os

from continuity.checksum import checksum
from continuity.git.repository import GitError, Repository, Status
from continuity.git.tree import Tree
from continuity.store.paths import DESK, STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

ABSENT = "absent"
# Past these sizes a file is judged by size and time, which can raise a false alarm but misses no edit.
_LISTED_BYTES, _TREE_BYTES = 32 << 20, 1 << 20
_MOST_FILES = 20_000
_GENERATED = (STORE, ".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", ".DS_Store", DESK)


def of_listed(top: str, name: str) -> str:
    """An entry of `files` as people type it: a file, a folder, `src/*.py`, `vat.py:12`, or with backslashes."""
    if os.path.lexists(path := os.path.join(top, name)):
        return of_path(path)
    name = name.replace("\\", "/")
    if "*" in name:
        from fnmatch import fnmatchcase

        folder, slash, _ = name.partition("*")[0].rpartition("/")
        pattern = name.removeprefix(folder + slash).replace("**/", "*")  # here `*` goes into folders too
        found = ((inner, file) for inner, file in _walk(os.path.join(top, folder), ()) if fnmatchcase(inner, pattern))
        return _digest({inner: of_path(file, _TREE_BYTES) for inner, file in found})
    file, colon, rows = name.partition(":")
    return of_path(os.path.join(top, file if colon and not rows.strip("0123456789-:") else name))


def of_path(path: str, limit: int = _LISTED_BYTES) -> str:
    try:
        if os.path.isdir(path):
            return _digest({name: of_path(file, _TREE_BYTES) for name, file in _walk(path, ())})
        if not os.path.isfile(path):
            return ABSENT
        if os.path.getsize(path) > limit:
            return _by_stat(path)
        with open(path, "rb") as file:
            # A teammate's checkout may have other line endings.
            return checksum(file.read().replace(b"\r\n", b"\n"))
    except OSError:
        return "unreadable"


def of_tree(tree: Tree) -> str:
    """Empty if git cannot say."""
    if any(status.error for status in tree.statuses().values()):
        return ""
    try:
        parts = {name: _of_repository(tree.repositories[name], status) for name, status in tree.statuses().items()}
    except (GitError, OSError):
        return ""
    if "." not in parts:
        parts |= {name: of_path(file, _TREE_BYTES) for name, file in _walk(tree.path, (*tree.left_out, *parts))}
    return _digest(parts)


def _of_repository(repository: Repository, status: Status) -> str:
    """What `git add --all` would put in the index, worked out without writing anything."""
    entries = (entry.partition("\t") for entry in repository.git("ls-files", "-sz", *repository.pathspec).split("\0"))
    blobs = {path: info.split()[1] for info, _, path in entries if path}
    to_hash = []
    for name in (*status.changed, *status.untracked):
        path = os.path.join(repository.top, name)
        if os.path.islink(path):
            blobs[name] = repository.git("hash-object", "--stdin", stdin=os.readlink(path)).strip()
        elif os.path.isdir(path):  # a submodule, or a repository inside this one
            nested = Tree(os.path.normpath(path), (), repository.patience)
            if nested.repositories["."].top == nested.path:
                blobs[name] = of_tree(nested)
            else:
                blobs.pop(name, None)
        elif not os.path.isfile(path):
            blobs.pop(name, None)
        elif os.path.getsize(path) > _LISTED_BYTES or name[0] == '"' or "\n" in name or not os.access(path, os.R_OK):
            blobs[name] = _by_stat(path)
        else:
            to_hash.append(name)
    if to_hash:
        ids = repository.git("hash-object", "--stdin-paths", stdin="\n".join(to_hash)).split()
        blobs.update(zip(to_hash, ids, strict=True))
    return _digest(blobs)


def _walk(folder: str, left_out: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    found = 0
    for parent, folders, names in os.walk(folder):
        skipped = (*_GENERATED, *(left_out if parent == folder else ()))
        folders[:] = sorted(name for name in folders if name not in skipped and not name.endswith("_cache"))
        for name in sorted(set(names) - set(skipped)):
            if (found := found + 1) > _MOST_FILES:
                return
            path = os.path.join(parent, name)
            yield path[len(folder) :].lstrip(os.sep).replace(os.sep, "/"), path


def _by_stat(path: str) -> str:
    info = os.stat(path)
    return f"{info.st_size}-{info.st_mtime_ns}"


def _digest(parts: dict[str, str]) -> str:
    return checksum(ascii(sorted(parts.items())))
