"""Which session is on which line."""

from __future__ import annotations

import os
import time

from continuity.hosts.values import Outcome
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.store.rows import Message, short_id
from continuity.store.session import Session

AUTOMATION_VARIABLE = leases.AUTOMATION_VARIABLE
_DAY = 24 * 3600
_PRUNED_AT_ONCE = 20  # so that no one hook pays for a backlog


def bind(project: Project, session: Session, line: str, *, as_hop: bool = False) -> None:
    """The caller holds a transaction, and saves the session. A hop has its line already, and takes it from nobody."""
    left_hop = ""
    if session.line != line:
        leases.release(project, session)
        left_hop = session.automation
    if not session.line:
        move_messages(project, project.db.messages.of_session("", session.id), line)
    session.bind(line, project.db.versions.latest_number(line))
    if left_hop or (not as_hop and project.db.automations.unfinished_on(line)):
        from continuity.ops.automations import chain

        chain.end_turn(project, left_hop, Outcome())  # a hop that moves to another line is over
        chain.take_over(project, line, f"session {short_id(session.id)} took the line")


def choose(project: Project, session: Session, line: str) -> None:
    """As its user has asked. What they said in between, during other work, is not meant for this line."""
    if line and session.has_left_line:
        project.db.messages.drop_of_session("", session.id)
    bind(project, session, line)


def move_messages(project: Project, messages: list[Message], line: str) -> None:
    for message in messages:
        project.db.messages.drop(message.line, message.session, message.time)
        message.line = line
        project.db.messages.put(message)


def bind_by_writing(project: Project, session: Session, edited: list[str]) -> bool:
    """Writing a bundle binds a session that is on no line; writing several at once says nothing."""
    if session.line or len(set(edited)) != 1:
        return False
    bind(project, session, edited[0])
    return True


def is_superseded(project: Project, session: Session) -> bool:
    return bool(session.line) and project.db.versions.latest_number(session.line) > session.version


def forbidden(project: Project, session: Session, line: str) -> str:
    """Why this session may not change that line's bundle; empty if it may."""
    from continuity.ops.messages.phrases import phrase

    if session.line and line not in (session.line, *session.created) and _exists(project, line):
        return phrase(project, "other_bundle", line=session.line, other=line)
    holder = leases.enforced_against(project, session, "", line)
    if holder:
        return phrase(project, "lock_busy", holder=leases.describe(holder))
    return ""


def _exists(project: Project, line: str) -> bool:
    latest = project.db.versions.latest(line)
    return os.path.exists(project.store.bundle_path(line)) or bool(latest and latest.text)


def prune(project: Project) -> None:
    """Sealed versions are kept for good. Sessions go after a week, or after 90 days if they were on a line."""
    db = project.db
    now = time.time()
    old = db.sessions.unbound_before(now - 7 * _DAY, _PRUNED_AT_ONCE)
    old += db.sessions.seen_before(now - 90 * _DAY, _PRUNED_AT_ONCE)
    for session in old:
        db.sessions.drop(session.id)
        db.messages.drop_of_session(session.line, session.id)
        db.threads.drop_session(session.id)
    db.automations.drop_ended_before(now - 90 * _DAY)
