"""What differs between checkpoints. What either of two could not see is no difference."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from continuity.errors import Refused
from continuity.git.checkpoints.facts import FACTS, FILES, Facts
from continuity.git.command import Git
from continuity.git.entries import ABSENT, Entry
from continuity.structs import Struct

Span = tuple[str, str]
CUT = b"[the rest of this patch is left out]\n"
_ID = re.compile("[0-9a-f]{40}")


class Change(NamedTuple):
    old: Entry
    new: Entry
    before: Facts
    after: Facts


class FileStat(Struct):
    path: str
    added: int  # lines
    removed: int
    binary: bool


class Comparison:
    def __init__(self, git: Git, before: str, after: str) -> None:
        self.before = facts_of(git, before)
        self.after = facts_of(git, after)
        self.changes: dict[str, Change] = {}
        self._git = git
        self._command = ("diff-tree", "-r", "--no-renames", f"--relative={FILES}", before, after)
        rows = git.entries(*self._command, "-z", "--raw")
        self._paths = rows[1::2]  # in git's order, with those that are no change
        for row, path in zip(rows[::2], self._paths, strict=True):
            old_mode, new_mode, old_id, new_id, _ = row.removeprefix(":").split()
            old = _entry(old_mode, old_id)
            new = _entry(new_mode, new_id)
            if old == ABSENT and self.before.hides(path):
                continue
            if new == ABSENT and self.after.hides(path):
                continue
            self.changes[path] = Change(old, new, self.before, self.after)

    def too_large(self) -> list[str]:
        """Files that were written in between, but whose change is not known as one side was too large to keep."""
        before = self.before.too_large
        after = self.after.too_large
        return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))

    def stats(self) -> list[FileStat]:
        found = []
        for row in self._git.entries(*self._command, "-z", "--numstat"):
            added, removed, path = row.split("\t", 2)
            if path not in self.changes:
                continue
            if added == "-":
                found.append(FileStat(path=path, added=0, removed=0, binary=True))
            else:
                found.append(FileStat(path=path, added=int(added), removed=int(removed), binary=False))
        return found

    def patch(self, paths: list[str] | None, most_bytes: int | None) -> bytes:
        wanted = set(self.changes)
        if paths is not None:
            wanted.intersection_update(paths)
        options = ["--patch"]
        if most_bytes is None:  # only a whole patch can be applied, and a reader has no use for the bytes
            options.append("--binary")
        patch = bytearray()
        with self._git.talk(*self._command, *options) as (_, output):
            for path, line in self._by_path(output):
                if path in wanted:
                    patch += line
                if most_bytes is not None and len(patch) > most_bytes:
                    output.close()
                    return _cut(patch, most_bytes)
        return bytes(patch)

    def _by_path(self, patch: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        paths = iter(self._paths)
        path = ""
        header = b""
        for line in patch:
            # A file that became a link has two sections with one header.
            if line.startswith(b"diff --git ") and line != header:
                header = line
                path = next(paths)
            yield path, line


def facts_of(git: Git, id: str) -> Facts:
    if _ID.fullmatch(id) and os.path.isdir(git.folder):
        answer = git.run("cat-file", "--batch", stdin=f"{id}:{FACTS}\n".encode())
        content = answer.partition(b"\n")[2]  # none follows "missing"
        if content:
            return Facts.decode(content)
    raise Refused("no_checkpoint", f"The checkpoint {id!r} is not kept on this machine.")


def by_path(comparisons: list[Comparison]) -> dict[str, list[Change]]:
    """Each path's changes, oldest first. Two become one where nobody else touched the file between them."""
    found: dict[str, list[Change]] = {}
    for comparison in comparisons:
        for path, change in comparison.changes.items():
            changes = found.setdefault(path, [])
            if changes and changes[-1].new == change.old:
                changes[-1] = changes[-1]._replace(new=change.new, after=change.after)
            else:
                changes.append(change)
    return found


def _entry(mode: str, id: str) -> Entry:
    if mode == "000000":
        return ABSENT
    return Entry(mode, id)


def _cut(patch: bytearray, most_bytes: int) -> bytes:
    room = max(0, most_bytes - len(CUT))
    end = patch.rfind(b"\n", 0, room) + 1
    return (bytes(patch[:end]) + CUT)[:most_bytes]
