"""Bringing a line's footprint up to date when it is sealed."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity.git import manifest
from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.ops.project import Project
from continuity.ops.sealing import footprints
from continuity.ops.sealing.footprints import Footprints
from continuity.ops.sessions.own_work import Judge
from continuity.rules import step_work
from continuity.store.paths import relative
from continuity.store.rows import Footprint
from continuity.store.session import Session
from continuity.structs import Struct
from continuity.system import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.git.manifest import State

_MOST_FILES = 2000  # that one sealing takes for a step's work, or for what the next steps rest on


class Sealing(Struct):
    line: str
    session: Session | None
    closed_steps: list[str]
    open_steps: list[str]
    by_products: tuple[str, ...]  # of the line's check
    is_reviewed: bool  # somebody has looked at the stale line, and stamps it as it is
    rested_on: list[str] | None  # the last stamp's files; None if the bundle lists its own


class Traced(Struct):
    footprint: Footprint
    rests_on: list[str]  # for a bundle that lists no files


def trace(project: Project, tree: Tree, sealing: Sealing) -> Traced:
    try:
        return _Tracing(project, tree, sealing).traced()
    except GitError:  # the edit tools are all that we know of, and the next sealing catches up
        rests_on = list(sealing.rested_on or ())
        if sealing.session:
            rests_on = list(dict.fromkeys([*sealing.session.files, *rests_on]))
        return Traced(footprint=Footprints(project).of(sealing.line), rests_on=rests_on)


class _Tracing:
    def __init__(self, project: Project, tree: Tree, sealing: Sealing) -> None:
        self.tree = tree
        self.sealing = sealing
        self.others = Footprints(project)
        self.footprint = self.others.of(sealing.line)
        self.judge = Judge(project, tree, sealing.session)
        # Changes to a plan are followed, so they are no step's work and make nothing stale.
        self.plans = {link.path for link in project.db.plans.all()}

    def traced(self) -> Traced:
        footprint = self.footprint
        now = manifest.take(self.tree)
        work = self._work(now)
        step_work.reopen(footprint, [*self.sealing.open_steps, *self.sealing.closed_steps])
        self._settle_reverted(work)
        fresh = manifest.states(self.tree, work.keys() - footprint.gone.keys(), now.files)
        if self.sealing.session:  # what it wrote and committed before the line began is the line's too
            written = set(self.sealing.session.files) - self.plans
            footprint.made |= manifest.states(self.tree, written - footprint.made.keys())
        footprint.made |= fresh
        step_work.add(footprint, {path: work[path] for path in fresh})
        if self.sealing.closed_steps:
            states = manifest.states(self.tree, footprint.unclosed, footprint.made)
            step_work.close(footprint, self.sealing.closed_steps, {path: state[1] for path, state in states.items()})
        rests_on = []
        if self.sealing.rested_on is not None:
            rests_on = self._rests_on([*self.sealing.rested_on, *footprint.watched], list(work))
        footprint.watched = manifest.states(self.tree, rests_on[:_MOST_FILES], now.files)
        footprint.manifest = vars(now)
        return Traced(footprint=footprint, rests_on=rests_on)

    def _work(self, now: manifest.Manifest) -> dict[str, list[str]]:
        """The files that the line has changed since it was last sealed, each with what git could take it back to."""
        session = self.sealing.session
        before = footprints.last_manifest(self.footprint)
        moved: dict[str, State] | None = None
        if before:
            with suppress(GitError):  # its commit may have been pruned
                moved = manifest.moved(self.tree, before)
        if before is None or moved is None:
            if not (session or self.sealing.closed_steps):
                return {}
            before = manifest.Manifest(commits=now.commits, files={})
            moved = manifest.moved(self.tree, before)
        no_work = self.plans.union(self.sealing.by_products)
        own = [path for path in moved if self.judge.is_own(path) and path not in no_work]
        theirs = self.others.of_others(self.tree, self.sealing.line, own)
        own = [path for path in own if path not in theirs or (session and path in session.files)]
        committed = manifest.committed(self.tree, before, own[:_MOST_FILES])
        return {path: sorted({moved[path][1], blob} - {""}) for path, blob in committed.items()}

    def _settle_reverted(self, work: dict[str, list[str]]) -> None:
        """What a session took back by other means than git, it meant to."""
        footprint = self.footprint
        session = self.sealing.session
        if session:
            footprint.gone |= dict(session.reverted)
        found = footprints.reverted(self.tree, footprint, or_renamed=True)
        step_work.accept(footprint, {path: found.pop(path) for path in footprints.renamed(self.tree, footprint, found)})
        meant = {}
        if self.sealing.is_reviewed:
            meant = found
        elif session:
            meant = {path: found[path] for path in found.keys() & work.keys() - footprint.gone.keys()}
        footprint.gone = dict(found)
        step_work.accept(footprint, meant)

    def _rests_on(self, before: list[str], work: list[str]) -> list[str]:
        """Its own work first, then the uncommitted files that no other line answers for."""
        tree = self.tree
        loose = tree.uncommitted()
        if self.sealing.session:
            loose = [*self.sealing.session.files, *work, *loose]
        before = [path for path in dict.fromkeys(before) if not self._is_noise(path)]
        loose = [path for path in dict.fromkeys(loose) if path.isprintable() and not self._is_noise(path)]
        unclaimed = {*before, *loose} - self.footprint.made.keys()
        theirs = self.others.of_others(tree, self.sealing.line, unclaimed)
        theirs |= self.others.of_others(tree, self.sealing.line, unclaimed - set(before), or_watched=True)
        before = [path for path in before if path not in theirs]
        loose = [path for path in loose if path not in theirs]
        if set(loose) <= set(before):  # committing a file does not end the next steps' resting on it
            return before
        return sorted(loose, key=lambda path: path not in self.footprint.made)

    def _is_noise(self, path: str) -> bool:
        top = self.tree.path
        if self.plans and relative(real_path(os.path.join(top, path)), top) in self.plans:
            return True
        if path in self.footprint.made:
            return False
        return path in self.sealing.by_products or self.judge.is_restless(path)
