"""`auto undo`: taking one hop's work back, and keeping all that came after it."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.git import commits
from continuity.git.command import GitError
from continuity.ops.automations import lifecycle, patches, runs, status
from continuity.ops.lines import places, revising
from continuity.ops.lock import commands as lock
from continuity.ops.project import Project
from continuity.rules import secrets
from continuity.store.rows import Automation
from continuity.structs import Struct
from continuity.text import one_line


class Undone(Struct):
    hops: list[str]
    files: list[str]
    steps: list[str]  # open again
    not_kept: list[str]  # files that it changed, and that could not be put back
    commit: str = ""
    commit_trouble: str = ""


def undo(project: Project, hop: Automation) -> Undone:
    _refuse_unless_possible(project, hop)
    there = places.project_of(project, hop.line)
    hops = _with_those_it_repaired(project, hop)
    with lock.holding(there, hop.line):
        checkpoints = project.checkpoints(there.store.tree)
        before = checkpoints.take().id
        # A tick would conflict with those on the lines beside it. Reopening its step takes it back.
        left_alone = [*patches.by_products(project, hop.line), *patches.plan_in(project, hop.line, there.store.tree)]
        files = checkpoints.undo(patches.spans_of(hops), left_alone)
        done = Undone(hops=[each.id for each in hops], files=files, steps=list(hop.closed_steps), not_kept=[])
        with project.documents_locked(), project.db.transaction():
            for each in hops:
                revising.reopen_steps(project, each)
                with lifecycle.changing(project, each) as current:
                    current.undone = True
                    current.awaits_commit = False
                done.not_kept += each.not_kept
            revising.accept_changes(there, hop.line, files)
        if hop.commit and runs.commits(project, hop):
            _commit(there, hop, (before, checkpoints.take().id), done)
    return done


def _refuse_unless_possible(project: Project, hop: Automation) -> None:
    if hop.undone:
        raise Refused("undone", f"Automation {hop.id} has been undone already.")
    for other in project.db.automations.active_on(hop.line):
        if not status.is_abandoned(other):
            fix = f"Run `continuity auto cancel {other.id}` first."
            raise Refused("line_in_use", f"{hop.line} has a {other.status} automation. {fix}")
    repair = _repair_of(project, hop)
    if repair:
        fix = f"`continuity auto undo {repair.id}` takes back both."
        raise Refused("repaired", f"Automation {repair.id} went on from {hop.id}, and closed its step. {fix}")
    if not hop.spans:
        fix = f"See `continuity auto show {hop.id}`."
        raise Refused("no_checkpoint", f"Automation {hop.id} has no checkpoints to go back to. {fix}")


def _repair_of(project: Project, hop: Automation) -> Automation | None:
    """Undoing rejected work alone would leave its step closed with that work gone."""
    if hop.closed_steps:
        return None
    for later in project.db.automations.on_line(hop.line):
        if later.created > hop.created and later.closed_steps:
            if any(each.id == hop.id for each in _with_those_it_repaired(project, later)):
                return later
            break
    return None


def _with_those_it_repaired(project: Project, hop: Automation) -> list[Automation]:
    """Oldest first. Taking back a repair alone would bring back the work that was rejected."""
    hops = [hop]
    unproved: list[Automation] = []
    earlier = [other for other in project.db.automations.on_line(hop.line) if other.created < hop.created]
    for other in reversed(earlier):
        if other.closed_steps or other.undone:
            break
        if other.spans:
            unproved.insert(0, other)
        if other.status == "rejected":
            hops = [*unproved, hop]
    return hops


def _commit(project: Project, hop: Automation, span: tuple[str, str], done: Undone) -> None:
    """Work that we committed is taken back by a commit too."""
    tree = project.store.tree
    message = f"Undo: {one_line(secrets.mask(hop.steps[0]), 66)}\n\nThis takes back commit {hop.commit}."
    try:
        plan = patches.plan_in(project, hop.line, tree)
        leave_out = secrets.looks_like_credentials
        made = commits.commit(tree, project.checkpoints(tree), [span], message, leave_out, amended=plan)
    except (Refused, GitError) as error:
        done.commit_trouble = str(error)
        return
    done.commit = made.commit
    done.commit_trouble = made.refused_output
