"""Which of a tree's changes a session made: what its edit tools wrote, and what changed while it ran a writing call.

So a dev server's log, or what its user types meanwhile, is not its work.
"""

from __future__ import annotations

import os
import time

from continuity.checksum import checksum
from continuity.git import manifest
from continuity.git.manifest import Manifest
from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.ops.project import Project
from continuity.shell.classify import is_live_file
from continuity.store import files
from continuity.store.session import Session
from continuity.structs import Struct

_MANIFESTS_KEPT = 200
_CLOCK_TICK = 0.02  # a file's time may lag the clock by this much
_COARSE_TICK = 2.0  # where a file system keeps whole seconds


class Changes(Struct):
    own: list[str]
    restless: list[str]  # untracked, and seen to move while it ran no call


def look(project: Project, tree: Tree | None = None) -> str:
    """Keeps a manifest of the tree and returns its name; empty if git cannot say.

    Git is not asked again then: in a huge tree each try costs all our patience.
    """
    if not project.git_answers:
        return ""
    folder = project.store.run_path("manifests")
    try:
        data = files.pack(vars(manifest.take(tree or project.tree())))
        name = f"{time.time():.3f}-{checksum(data)}"
        files.write_bytes(os.path.join(folder, name), data, durable=False)
    except (GitError, OSError):
        project.git_answers = False
        return ""
    files.keep_newest(folder, _MANIFESTS_KEPT)
    return name


def since(project: Project, session: Session, name: str) -> Changes | None:
    """The files that have changed since that look. None if that cannot be known."""
    before = _kept(project, name)
    if before is None or not project.git_answers:
        return None
    then = float(name.partition("-")[0])
    if not session.has_written_since(then):
        return Changes(own=[], restless=[])
    tree = project.tree()
    try:
        moved = manifest.moved(tree, before)
    except (GitError, OSError):
        project.git_answers = False
        return None
    judge = Judge(project, tree, session)
    untracked = [path for path in moved if path in before.files and tree.is_untracked(path)]
    return Changes(own=list(filter(judge.is_own, moved)), restless=list(filter(judge.is_restless, untracked)))


def _kept(project: Project, name: str) -> Manifest | None:
    try:
        with open(project.store.run_path("manifests", name), "rb") as file:
            fields = files.unpack(file.read())
    except OSError:
        return None
    if fields is None:
        return None
    return Manifest(**fields)


class Judge:
    """With no session, the author is a person, who may have changed anything."""

    def __init__(self, project: Project, tree: Tree, session: Session | None) -> None:
        self._tree = tree
        self._session = session
        self._edited: set[str] = set()
        self._by_products: set[str] = set()
        if session:
            self._edited.update(session.files)
            self._by_products.update(session.by_products)
            for mark in project.db.marks.on_line(session.line):
                if mark.session != session.id:  # its handoff covers what they left
                    self._edited.update(mark.files)

    def is_own(self, path: str) -> bool:
        """Of a file that has moved."""
        if path in self._edited:
            return True
        if self.is_restless(path):
            return False
        if self._session is None:
            return True
        return self._changed_in_a_call(self._session, path)

    def is_restless(self, path: str) -> bool:
        """A file that something else writes."""
        if path in self._edited:
            return False
        if _is_within(path, self._by_products):
            return True
        if is_live_file(path) and self._tree.is_untracked(path):
            return True
        session = self._session
        if session is None or self._changed_in_a_call(session, path):
            return False
        return (self._changed_at(path) or 0) > session.started

    def _changed_in_a_call(self, session: Session, path: str) -> bool:
        spans = session.writing_spans()
        when = self._changed_at(path)
        if when is None:
            return bool(spans)
        lag = _CLOCK_TICK
        if when.is_integer():
            lag = _COARSE_TICK
        return any(start - lag <= when <= end for start, end in spans)

    def _changed_at(self, path: str) -> float | None:
        """None for what has no time of its own: a deleted file, or a submodule."""
        from continuity.system import filesystem

        file = os.path.join(self._tree.path, path)
        if os.path.isdir(file) or not os.path.lexists(file):
            return None
        return filesystem.changed_at(os.lstat(file))


def by_products(project: Project, session: Session, moved: list[str]) -> list[str]:
    """What commands have written again after the session was told of it: untracked files, or wholly new folders."""
    if not session.told_moved:
        return []
    tree = project.tree()
    try:
        roots = tree.untracked_roots()
    except GitError:
        return []
    by_commands = set(moved) - set(session.files)
    found = roots.intersection(_with_folders(session.told_moved), _with_folders(by_commands))
    found.update(filter(tree.is_untracked, by_commands.intersection(session.told_moved)))
    return sorted(found)


def without(paths: list[str], session: Session) -> list[str]:
    """Less its by-products."""
    known = set(session.by_products)
    return [path for path in paths if path in session.files or not _is_within(path, known)]


def _is_within(path: str, roots: set[str]) -> bool:
    return bool(roots) and not roots.isdisjoint(_with_folders((path,)))


def _with_folders(paths: tuple[str, ...] | set[str]) -> set[str]:
    found = set()
    for path in paths:
        while path:
            found.add(path)
            path = path.rpartition("/")[0]
    return found
