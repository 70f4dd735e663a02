"""Which session is on which line."""

from __future__ import annotations

import os
import time

from continuity import hosts
from continuity.ops.lock import leases
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.rules.lease import LONGEST_CALL
from continuity.store.rows import Automation, Session, short_id

AUTOMATION_VARIABLE = "CONTINUITY_AUTOMATION"
_DAY = 24 * 3600


def bind(project: Project, session: Session, line: str) -> None:
    """The caller holds a transaction, and saves the session."""
    if session.line != line:
        leases.release(project, session)
        session.handoff, session.handoff_at = "", 0
        if session.line:  # what it did on its old line says nothing about the new one
            session.files, session.created, session.automation = (), (), ""
            session.watched = {path: seen for path, seen in session.watched.items() if seen[0] in session.edited}
    session.line, session.owed_state, session.requests = line, True, ()
    session.version = project.db.versions.latest_number(line)
    overtake(project, line, f"session {short_id(session.id)} took the line")


def overtake(project: Project, line: str, reason: str) -> None:
    """Somebody has dealt with the line: what waits for it is cancelled, and what failed on it needs nobody now."""
    with project.db.transaction():
        for automation in project.db.automations.unfinished_on(line):
            if automation.dismissed or (automation.status == "running" and not _has_died(automation)):
                continue
            if automation.status in ("pending", "delegated"):
                automation.status, automation.reason, automation.ended = "cancelled", reason, time.time()
            automation.dismissed = True
            project.db.automations.put(automation)


def _has_died(hop: Automation) -> bool:
    from continuity.ops.automations.status import is_abandoned

    return is_abandoned(hop)


def is_superseded(project: Project, session: Session) -> bool:
    return bool(session.line) and project.db.versions.latest_number(session.line) > session.version


def forbidden(project: Project, session: Session, line: str) -> str:
    """Why this session may not change that line's bundle; empty if it may."""
    exists = os.path.exists(project.store.bundle_path(line))
    if exists and session.line and line not in (session.line, *session.created):
        return phrase(project, "other_bundle", line=session.line, other=line)
    if holder := leases.rival(project, "", line, leases.holders(session.id)):
        return phrase(project, "lock_busy", holder=leases.describe(holder))
    return ""


def caller(project: Project, line: str = "") -> Session | None:
    """The session whose shell is running this command, if any."""
    traits = [hosts.load(name).TRAITS for name in hosts.NAMES]
    ids = {os.environ.get(host.session_variable, "") for host in traits if host.session_variable}
    found = [session for name in ids if (session := project.db.sessions.get(name)) and not session.ended]
    if line:  # a host that tells its shell no id: the session that is known to be running a command on this bundle
        nameless = [host.name for host in traits if not host.session_variable]
        found += [
            session
            for session in project.db.sessions.seen_since(time.time() - LONGEST_CALL)
            if session.host in nameless and any(line in call["lines"] for call in session.running.values())
        ]
    return max(found, key=lambda session: session.seen, default=None)


def prune(project: Project) -> None:
    """Sealed versions are kept for good. Sessions go after a week, or after 90 days if they were on a line."""
    db, now = project.db, time.time()
    # Only a few at a time, so that no one hook pays for a backlog.
    unbound = db.sessions.unbound_before(now - 7 * _DAY, 20)
    for session in (*unbound, *db.sessions.seen_before(now - 90 * _DAY, 20)):
        db.sessions.drop(session.id)
        db.threads.drop_session(session.id)
    db.automations.drop_ended_before(now - 90 * _DAY)
