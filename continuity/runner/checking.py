"""Running a line's check before and after a hop, in the hop's tree and under its lease."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from continuity.durations import show_duration
from continuity.errors import Refused
from continuity.git.checkpoints.taking import Checkpoint
from continuity.git.command import GitError
from continuity.git.entries import ABSENT
from continuity.ops import check_shells
from continuity.ops.automations import conclusion, launching, lifecycle, patches
from continuity.ops.lines import revising
from continuity.ops.project import Project
from continuity.rules import secrets, verdict
from continuity.runner import heartbeat
from continuity.store import files
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import shell_run
from continuity.system.supervising import Ran
from continuity.text import end_of

_OUTPUT_BYTES = 6000
_MOST_BY_PRODUCTS = 1000
_MOST_RUNS = 5
# A check that something else ended has said nothing of the work.
_KILLED = (128 + 9, 128 + signal.SIGTERM)


class Stopped(Exception):
    """The hop was cancelled while its check ran."""


def before(project: Project, hop: Automation) -> Automation:
    """Learns where the hop begins: its checkpoint, and whether the check passes."""
    checkpoint = patches.take(project, hop.tree)
    if not hop.check_command:
        return patches.record_start(project, hop, checkpoint)
    result = _still_true(project, hop, checkpoint)
    if result is None:
        heartbeat.enter_phase(project, hop, "first check")
        result = _run(project, hop, failures=2)
        if checkpoint:
            checkpoint = _take_in_writes(project, hop, checkpoint.id)
    with lifecycle.changing(project, hop) as current:
        current.check_before = result
        current.passed_at_step_start = current.passed_at_step_start or result["passed"]
    return patches.record_start(project, hop, checkpoint)


def _still_true(project: Project, hop: Automation, checkpoint: Checkpoint | None) -> Json | None:
    """The result after the hop before, if nothing has changed since."""
    earlier = project.db.automations.get(hop.previous)
    if earlier is None or earlier.check_command != hop.check_command:
        return None
    if _is_as_checked(project, earlier, checkpoint):
        return earlier.check_after
    return None


def _is_as_checked(project: Project, hop: Automation, now: Checkpoint | None) -> bool:
    with suppress(Refused):
        if now and hop.checked_tree:
            changed = project.checkpoints(hop.tree).changed(hop.checked_tree, now.id)
            return set(changed) <= set(patches.plan_in(project, hop.line, hop.tree))  # it is ticked after the check
    return False


def after(project: Project, hop: Automation) -> Automation:
    known = conclusion.facts(project, hop)
    if known.taken_over or not (hop.sealed or hop.files):
        return hop
    if not hop.check_command:
        with lifecycle.changing(project, hop) as current:
            current.check = "unchecked"
        return current
    heartbeat.enter_phase(project, hop, "checking")
    known.check = verdict.name_check(passed=False, passed_at_step_start=hop.passed_at_step_start)
    failures = 1
    if known.check == "broken" or verdict.rejection(known):  # a flaky test is not to cost a hop
        failures = 2
    start = None
    with suppress(Refused, GitError):  # afresh: after a restart, its user may have worked here since the hop ended
        start = patches.take(project, hop.tree)
    # An earlier runner's result holds for the tree that it saw, and for the commit that it made of that.
    if hop.check and (_is_as_checked(project, hop, start) or patches.marked_commit(project, hop)):
        return hop
    signatures = _signatures(hop)
    result = _run(project, hop, failures)
    _disown(project, hop, [path for path, _ in _signatures(hop) - signatures])
    left = None
    with suppress(Refused, GitError):
        if start:
            left = _take_in_writes(project, hop, start.id)
    with lifecycle.changing(project, hop) as current:
        current.check_after = result
        current.check = verdict.name_check(passed=result["passed"], passed_at_step_start=hop.passed_at_step_start)
        if left:
            current.checked_tree = left.id
    return current


def _signatures(hop: Automation) -> set[tuple[str, str]]:
    return {(path, files.signature(os.path.join(hop.tree, path))) for path in hop.adopted}


def _disown(project: Project, hop: Automation, rewritten: list[str]) -> None:
    """The check has written these again, so the hop had only run it too."""
    if rewritten:
        with lifecycle.changing(project, hop) as current:
            current.by_products = (*current.by_products, *rewritten)
            current.adopted = tuple(path for path in current.adopted if path not in rewritten)
            current.files = tuple(path for path in current.files if path not in rewritten)


def _run(project: Project, hop: Automation, failures: int) -> Json:
    """Until it passes, or has failed that many times."""
    for _ in range(_MOST_RUNS):
        ran = _run_once(project, hop)
        if ran.stopped:
            raise Stopped
        if ran.code not in _KILLED:
            failures -= 1
        if ran.passed or ran.timed_out or not failures:
            break
    output = end_of(secrets.mask(ran.output.rstrip()), _OUTPUT_BYTES)
    if ran.timed_out:
        output += f"\n[ended after automation.timeout, {show_duration(hop.timeout)}]"
    elif not ran.passed:
        output += f"\n[exit status {ran.code}]"
    return {"command": hop.check_command, "passed": ran.passed, "output": output.strip(), "seconds": ran.seconds}


def _run_once(project: Project, hop: Automation) -> Ran:
    return shell_run.run(
        hop.check_command,
        hop.tree,
        launching.environment(project, hop),
        hop.timeout,
        wrap=lambda argv: launching.in_sandbox(project, hop, argv),
        on_wait=lambda: heartbeat.beat(project, hop),
        shell=check_shells.of(project, hop.check_command),
    )


def _take_in_writes(project: Project, hop: Automation, start: str) -> Checkpoint:
    """What a check writes is no part of a hop's work, and makes nothing stale. Returns the tree as it left it."""
    checkpoints = project.checkpoints(hop.tree)
    end = checkpoints.take()
    if end.id == start:
        return end
    changes = checkpoints.compare(start, end.id).changes
    if changes:
        created = [path for path, change in changes.items() if change.old == ABSENT]
        with project.documents_locked(), lifecycle.changing(project, hop) as current:
            current.by_products = tuple(dict.fromkeys([*current.by_products, *created]))[-_MOST_BY_PRODUCTS:]
            revising.accept_changes(project.in_tree(hop.tree), hop.line, list(changes))
    return end
