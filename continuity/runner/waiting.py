"""Queueing: a successor costs nothing until its time has come and it holds the lease."""

from __future__ import annotations

import os
import time

from continuity.ops import automations, hops, leases
from continuity.ops.automation_status import HEARTBEAT, LONGEST_WAIT
from continuity.ops.project import Project
from continuity.rules.lease import LONGEST_CALL
from continuity.store import process
from continuity.store.rows import Automation

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2


def until_started(project: Project, automation_id: str) -> Automation | None:
    """The automation once it is `running` in our hands, or None if it ended otherwise."""
    pause, beat = _FIRST_PAUSE, 0.0
    while (automation := _pending(project, automation_id)) is not None:
        obstacle: str | None = ""
        if time.time() >= automation.due:
            # Limits that the user has lowered meanwhile apply.
            project.reload_config()
            if (obstacle := _try_to_start(project, automation)) is None:
                started = project.db.automations.get(automation_id)
                return started if started and started.status == "running" else None
            if time.time() > automation.due + LONGEST_WAIT:
                automations.end(project, automation_id, ("pending",), "missed", f"a day went by {obstacle}")
        with project.db.transaction():
            if _pending(project, automation_id) and (obstacle != automation.reason or time.monotonic() > beat):
                automations.update(project, automation_id, reason=obstacle, pulse=process.moment())
                beat = time.monotonic() + HEARTBEAT
        time.sleep(pause if obstacle else max(0, min(automation.due - time.time(), 0.5)))
        pause = min(pause * 1.3, _LONGEST_PAUSE) if obstacle else pause
    return None


def _pending(project: Project, automation_id: str) -> Automation | None:
    if not os.path.exists(project.store.run_path("state.db")):  # deleting run/ cancels everything
        return None
    automation = project.db.automations.get(automation_id)
    return automation if automation and automation.status == "pending" and not automation.call else None


def _try_to_start(project: Project, automation: Automation) -> str | None:
    """What it is waiting for, or None when the wait is over one way or another."""
    hops.settle(project)
    if obstacle := _writer(project, automation):
        return obstacle
    if not os.path.isdir(automation.tree):
        automations.end(project, automation.id, ("pending",), "refused", f"its tree is gone: {automation.tree}")
        return None
    branches = project.tree().branches()
    for repository, branch in automation.branches.items():
        if branches.get(repository) != branch:
            return f"waiting for {f'branch {branch}' if branch else 'a detached HEAD'}"
    with project.db.transaction():
        if (current := _pending(project, automation.id)) is None:
            return None
        if obstacle := _writer(project, current):
            return obstacle
        if why := automations.brake(project, current):
            automations.end(project, current.id, ("pending",), "refused", why)
            return None
        return "waiting for the lock" if hops.begin(project, current) else None


def _writer(project: Project, automation: Automation) -> str:
    db = project.db
    if holder := leases.rival(project, automation.tree, automation.line):
        return f"waiting for the lock, which {holder.line} holds"
    # A hop gives up its lease when its turn ends, a moment before its host has gone.
    for hop in db.automations.where("status = 'running'"):
        if hop.line == automation.line or (hop.tree == automation.tree and hop.launcher == "headless"):
            return f"waiting for hop {hop.id} to end"
    # An unbound session takes no lease, but is judged as if it had one.
    for session in db.sessions.where("seen > ? AND line = ''", time.time() - LONGEST_CALL):
        writing = session.tree == automation.tree and session.wrote_this_turn
        if writing and leases.is_live(leases.of_session(project, session, session.tree)):
            return f"waiting for session {session.id[:8]}, which is writing"
    return ""
