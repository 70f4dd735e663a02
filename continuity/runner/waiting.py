"""Queueing: a successor costs nothing until its time has come and it holds the lease."""

from __future__ import annotations

import os
import time

from continuity.ops.automations import chain, hops
from continuity.ops.automations.status import HEARTBEAT, LONGEST_WAIT
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.rules.lease import LONGEST_CALL
from continuity.store.paths import user_config
from continuity.store.rows import Automation, short_id
from continuity.system import clock

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2


def until_started(project: Project, automation_id: str) -> Automation | None:
    """The automation once it is `running` in our hands, or None if it ended otherwise."""
    pause, beat = _FIRST_PAUSE, 0.0
    while (automation := _pending(project, automation_id)) is not None:
        obstacle = ""
        if time.time() >= automation.due:
            project.reload_config()  # limits that the user has lowered meanwhile apply
            hops.settle(project)
            if not (obstacle := _writer(project, automation) or _other_branch(project, automation)):
                if hop := _start(project, automation_id):
                    return hop
            elif time.time() > automation.due + LONGEST_WAIT:
                chain.end(project, automation_id, ("pending",), "missed", f"a day went by {obstacle}")
        if obstacle != automation.reason or time.monotonic() > beat:
            _report(project, automation_id, obstacle)
            beat = time.monotonic() + HEARTBEAT
        time.sleep(pause if obstacle else max(0, min(automation.due - time.time(), 0.5)))
        pause = min(pause * 1.3, _LONGEST_PAUSE) if obstacle else pause
    return None


def _pending(project: Project, automation_id: str) -> Automation | None:
    if project.db.is_gone():  # deleting run/ cancels everything
        return None
    automation = project.db.automations.get(automation_id)
    return automation if automation and automation.status == "pending" and not automation.call else None


def _report(project: Project, automation_id: str, obstacle: str) -> None:
    with project.db.transaction():
        if _pending(project, automation_id):
            chain.update(project, automation_id, reason=obstacle, pulse=clock.moment())


def _start(project: Project, automation_id: str) -> Automation | None:
    """None if it has ended instead, or someone has got in first."""
    with project.db.transaction():
        if (hop := _pending(project, automation_id)) is None or _writer(project, hop):
            return None
        # The user's file may be wrong in the very limit that they meant to lower, so nothing is spent on a guess.
        if wrong := next((error for error in project.config_errors if user_config() in error.message), None):
            chain.end(project, hop.id, ("pending",), "missed", wrong.message)
        elif not os.path.isdir(hop.tree):
            chain.end(project, hop.id, ("pending",), "refused", f"its tree is gone: {hop.tree}")
        elif why := chain.brake(project, hop):
            chain.end(project, hop.id, ("pending",), "refused", why)
        elif hops.begin(project, hop) is None:
            return hop
    return None


def _other_branch(project: Project, automation: Automation) -> str:
    branches = project.tree().branches() if os.path.isdir(automation.tree) else automation.branches
    for repository, branch in automation.branches.items():
        if branches.get(repository) != branch:
            return f"waiting for {f'branch {branch}' if branch else 'a detached HEAD'}"
    return ""


def _writer(project: Project, automation: Automation) -> str:
    db = project.db
    if holder := leases.rival(project, automation.tree, automation.line):
        return f"waiting for the lock, which {holder.line} holds"
    # A hop gives up its lease when its turn ends, a moment before its host has gone.
    for hop in (row for row in db.automations.active() if row.status == "running"):
        if hop.line == automation.line or (hop.tree == automation.tree and hop.launcher == "headless"):
            return f"waiting for hop {hop.id} to end"
    # No lease is taken by an unbound session, or for a bundle, but their writer is judged as if it had one.
    for session in db.sessions.unbound_or_on(automation.line, time.time() - LONGEST_CALL):
        writing = automation.line in session.edited or (not session.line and session.tree == automation.tree)
        ours = session.automation and not session.attended  # a hop that is not running has been wound up
        if (
            writing
            and session.wrote_this_turn
            and not ours
            and leases.is_live(leases.of_session(project, session, session.tree))
        ):
            return f"waiting for session {short_id(session.id)}, which is writing"
    return ""
