"""Working out what a commit of some hops' changes holds, without the changes that others made to the same files."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from continuity.git import entries
from continuity.git.checkpoints.changes import Change
from continuity.git.checkpoints.objects import Reader
from continuity.git.command import NO_HOOKS, Git
from continuity.git.entries import ABSENT, FILE, LINK, Conflict, Entry, folders_of


class RepositoryBlobs:
    def __init__(self, git: Git) -> None:
        self._git = git

    def read(self, id: str) -> bytes:
        return self._git.run("cat-file", "blob", id)

    def write(self, data: bytes) -> str:
        return self._git.line("hash-object", "-w", "--stdin", "--no-filters", stdin=data)


class Staging:
    """The commit to be, which starts as `head`. Paths are relative to the repository's top."""

    def __init__(self, git: Git, head: str, recorded: Reader, leave_out: Callable[[str, bytes], bool]) -> None:
        self.base = entries.of_commit(git, head)
        self.wanted: dict[str, Entry] = {}
        self._git = git
        self._head = head
        self._recorded = recorded
        self._leave_out = leave_out
        self._blobs = RepositoryBlobs(git)
        self._of_commit = cache(self._read_commit)
        self._trusts_modes = git.line("config", "--type=bool", "--default=true", "core.fileMode") == "true"

    def entry(self, path: str) -> Entry:
        return self.wanted.get(path, self.base.get(path, ABSENT))

    def differences(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.wanted.items() if entry != self.base.get(path, ABSENT)}

    def is_as_in_head(self, path: str, recorded: Entry) -> bool:
        return self._as_committed(path, recorded) == self.base.get(path, ABSENT)

    def add(self, made: dict[str, list[Change]]) -> list[str]:
        """Returns the paths that it had to leave out."""
        left_out = []
        for path, changes in made.items():
            try:
                self.wanted[path] = self._changed(path, changes)
            except Conflict:
                left_out.append(path)
        for path in self._clashes():
            del self.wanted[path]
            left_out.append(path)
        return left_out

    def amend(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """`change` gets the content so far, and gives what is to be added. Both are empty for a deleted file."""
        entry = self.entry(path)
        self.wanted.pop(path, None)
        known = self.base.get(path, ABSENT)
        if known == ABSENT:
            return
        staged = b""
        if entry != ABSENT:
            staged = self._blobs.read(entry.id)
        data = change(staged)
        if not data:
            self.wanted[path] = ABSENT
        elif not self._leave_out(path, data):
            self.wanted[path] = Entry(known.mode, self._added(path, data))

    def follow(self, mended: dict[str, Change]) -> None:
        """Takes in what a hook did to the files, except to lines that are not being committed."""
        for path, change in mended.items():
            old = self._as_committed(path, change.old)
            new = self._as_committed(path, change.new)
            with suppress(Conflict):
                self.wanted[path] = entries.merge(self.entry(path), old, new, self._blobs)

    def _changed(self, path: str, changes: list[Change]) -> Entry:
        if any(os.path.lexists(os.path.join(self._git.folder, folder, ".git")) for folder in folders_of(path)):
            raise Conflict  # it is another repository's
        entry = self.entry(path)
        for change in changes:
            new = self._as_committed(path, change.new)
            old = self._as_committed(path, change.old)
            at_start = self._committed(change.before.head, path)
            at_end = self._committed(change.after.head, path)
            if at_start == old:  # what earlier hops left in it has been committed, or thrown away
                entry = self.entry(path)
            if at_end in (old, new) or at_start == old:
                # Whatever the hop did not commit itself is all that the file has uncommitted.
                old = at_end
            entry = entries.merge(entry, old, new, self._blobs)
        if entry not in (ABSENT, self.entry(path)):
            versions = [change.new for change in changes if change.new != ABSENT]
            if any(self._leave_out(path, self._recorded.read(version.id)) for version in versions):
                raise Conflict
        return entry

    def _as_committed(self, path: str, recorded: Entry) -> Entry:
        """What `git add` would make of a file in a checkpoint."""
        known = self.base.get(path, ABSENT)
        if recorded in (ABSENT, known):
            return recorded
        data = self._recorded.read(recorded.id)
        if recorded.mode == LINK:
            return Entry(LINK, self._blobs.write(data))
        mode = recorded.mode
        if not self._trusts_modes:
            mode = known.mode or FILE
        return Entry(mode, self._added(path, data))

    def _added(self, path: str, data: bytes) -> str:
        id = self._git.line("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", f"--path={path}", stdin=data)
        if b"\r\n" in data and self._keeps_crlf(self.base.get(path, ABSENT), id, data):
            return self._blobs.write(data)
        return id

    def _keeps_crlf(self, known: Entry, cleaned: str, data: bytes) -> bool:
        """`git add` leaves the line endings of a file that was committed with CRLF; `hash-object` does not look."""
        if known.mode not in (FILE, entries.PROGRAM) or b"\r\n" not in self._blobs.read(known.id):
            return False
        return self._blobs.read(cleaned) == data.replace(b"\r\n", b"\n")

    def _committed(self, commit: str, path: str) -> Entry:
        return self._of_commit(commit).get(path, ABSENT)

    def _read_commit(self, commit: str) -> dict[str, Entry]:
        if commit == self._head or (commit and not self._git.resolve(f"{commit}^{{tree}}")):
            return self.base
        return entries.of_commit(self._git, commit)

    def _clashes(self) -> list[str]:
        """New files whose place a file or folder has, which somebody else deleted and has not committed."""
        present = {path for path, entry in (self.base | self.wanted).items() if entry != ABSENT}
        new = present - self.base.keys()
        folders = set()
        for parent in {path.rpartition("/")[0] for path in present}:
            folders.update([parent, *folders_of(parent)])
        return [path for path in new if path in folders or not present.isdisjoint(folders_of(path))]


def put(git: Git, wanted: dict[str, Entry]) -> None:
    """Sets entries of the index."""
    if not wanted:
        return
    nothing = "0" * len(git.line("hash-object", "--stdin"))
    rows = [f"0 {nothing}\t{path}\0" for path, entry in wanted.items() if entry == ABSENT]
    rows += [f"{entry.mode} {entry.id}\t{path}\0" for path, entry in wanted.items() if entry != ABSENT]
    git.run(*NO_HOOKS, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))


def of_index(git: Git) -> dict[str, Entry]:
    found = {}
    for row in git.entries("ls-files", "-z", "--stage"):
        facts, _, path = row.partition("\t")
        mode, id, _ = facts.split()
        found[path] = Entry(mode, id)
    return found
