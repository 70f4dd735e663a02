"""Checkpoints of a tree, in a folder that no git command of the user's sends away or collects."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from continuity.checksum import checksum
from continuity.errors import Refused
from continuity.git.checkpoints import changes, taking, undoing
from continuity.git.checkpoints.changes import Comparison, FileStat, Span
from continuity.git.checkpoints.listing import Listing
from continuity.git.checkpoints.objects import Objects, reading
from continuity.git.checkpoints.taking import Checkpoint
from continuity.git.command import PATIENCE
from continuity.store import files
from continuity.store.paths import is_within
from continuity.system import real_path

# How long a checkpoint is kept unasked: whoever took it may not have written its id down yet.
GRACE = 3600.0
_MOST_SMALL_PACKS = 50


class Checkpoints:
    """Several trees may share a folder. All paths, `left_out` too, are relative to the tree and use `/`."""

    def __init__(self, folder: str, tree_path: str, left_out: tuple[str, ...]) -> None:
        self.folder = real_path(folder)
        self.tree = real_path(tree_path)
        self.left_out = left_out
        if is_within(self.folder, self.tree):
            self.left_out += (os.path.relpath(self.folder, self.tree).replace(os.sep, "/"),)
        self.objects = Objects(self._path("git"))
        self._key = checksum(self.tree)

    def take(self) -> Checkpoint:
        if not os.path.isdir(self.tree):
            raise Refused("no_tree", f"The tree {self.tree} is gone.")
        cache = self._path("latest", self._key)
        with self._tree_locked():
            latest = taking.load_latest(cache)
            if not os.path.isfile(self._path("taken", latest.id)):
                latest = taking.Latest(id="", signatures={})
            listing = Listing(self.tree, self.left_out)
            checkpoint = taking.record(self.objects, self.tree, listing, latest)
            files.write_text(self._path("taken", checkpoint.id), "")
            taking.save_latest(cache, taking.Latest(id=checkpoint.id, signatures=listing.files))
        if len(self.objects.small_packs()) > _MOST_SMALL_PACKS:
            with self._all_locked():
                self.objects.merge(self.objects.small_packs())
        return checkpoint

    def compare(self, before: str, after: str) -> Comparison:
        return Comparison(self.objects.git, before, after)

    def changed(self, before: str, after: str) -> list[str]:
        if before == after:
            return []
        return sorted(self.compare(before, after).changes)

    def stats(self, before: str, after: str) -> list[FileStat]:
        return self.compare(before, after).stats()

    def patch(self, before: str, after: str, paths: list[str] | None = None, most_bytes: int | None = None) -> bytes:
        """One that `most_bytes` cut short ends in `changes.CUT`."""
        return self.compare(before, after).patch(paths, most_bytes)

    def undo(self, spans: list[Span], left_alone: Iterable[str] = ()) -> list[str]:
        """Takes the spans' changes, given oldest first, out of the working tree. Returns the paths that it changed."""
        with self._tree_locked():
            made = changes.by_path([self.compare(*span) for span in spans])
            for path in left_alone:
                made.pop(path, None)
            with reading(self.objects.git) as reader:
                return undoing.undo(self.tree, made, reader)

    def prune(self, keep_ids: Iterable[str], grace: float = GRACE) -> None:
        """Forgets every other checkpoint that is older than `grace`, those of the folder's other trees too."""
        with self._all_locked():
            taken = set(os.listdir(self._path("taken")))
            kept = taken.intersection(keep_ids)
            for name in taken:
                if not name.startswith(".") and time.time() - os.path.getmtime(self._path("taken", name)) < grace:
                    kept.add(name)
            if kept == taken:
                return
            for name in taken - kept:
                os.unlink(self._path("taken", name))
            for name in os.listdir(self._path("latest")):
                if taking.load_latest(self._path("latest", name)).id not in kept:
                    os.unlink(self._path("latest", name))
            self.objects.keep_only(kept)

    def _path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    @contextmanager
    def _gate(self) -> Iterator[None]:
        """Held while a tree's lock is being taken. These locks are the system's, so they end with their process."""
        files.private_folder(self.folder)
        with files.locked(self._path("gate.lock"), PATIENCE):
            for name in ("locks", "latest", "taken"):
                os.makedirs(self._path(name), exist_ok=True)
            self.objects.create()
            yield

    @contextmanager
    def _tree_locked(self) -> Iterator[None]:
        with ExitStack() as held:
            with self._gate():
                held.enter_context(files.locked(self._path("locks", self._key), PATIENCE))
            yield

    @contextmanager
    def _all_locked(self) -> Iterator[None]:
        with self._gate():
            # No writer can start now, so it is enough to wait for each one that has.
            for name in os.listdir(self._path("locks")):
                with files.locked(self._path("locks", name), PATIENCE):
                    pass
            yield
