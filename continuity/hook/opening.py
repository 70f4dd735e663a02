"""A session's start and its prompts: where it is bound to a line, never by guessing."""

from __future__ import annotations

import os
import re

from continuity.hook import breaking, guard
from continuity.hook.visit import Visit
from continuity.ops import edits, leases, sessions, work
from continuity.rules import anchor
from continuity.rules.text import clip, size
from continuity.store import lines, names
from continuity.store.rows import Session

_REQUEST_BYTES = 3500
_NAMES_BYTES = 150


def session_starts(visit: Visit) -> None:
    project = visit.project
    with visit.session() as session:
        sessions.prune(project)
        if visit.event.cleared and not session.line and (line := _line_before_clear(visit, session)):
            sessions.bind(project, session, line)
            visit.tell_user("carried_on", line=line)
            _deliver(visit, session)
    # A hop is about to be bound by its prompt, and is to know of no other line.
    hop = project.db.automations.get(os.environ.get(sessions.AUTOMATION_VARIABLE, ""))
    if not session.line and not (hop and hop.status == "running" and not hop.session):
        _introduce(visit)


def _line_before_clear(visit: Visit, session: Session) -> str:
    """Only where the host proves that this is the same process, and only after a handoff."""
    earlier = visit.project.db.sessions.first("pid = ? AND id != ? ORDER BY seen DESC", session.pid, session.id)
    if not (earlier and session.process and earlier.process == session.process and earlier.handoff_at):
        return ""
    from continuity.ops.automation_status import is_abandoned

    running = "line = ? AND status = 'running' AND id != ?"
    busy = not all(map(is_abandoned, visit.project.db.automations.where(running, earlier.line, earlier.automation)))
    finished = lines.load(visit.project.store, earlier.line).status == "done"
    return "" if busy or finished or work.has_changes(visit.project, earlier) else earlier.line


def _introduce(visit: Visit) -> None:
    open_lines = [line.name for line in lines.unfinished(visit.project.store)]
    if not open_lines:
        return
    shown = list(open_lines[:20])
    while size(", ".join(shown)) > _NAMES_BYTES:
        shown.pop()
    holder = leases.rival(visit.project, visit.project.store.tree, "")
    lock = visit.phrase("lock_held", holder=clip(leases.describe(holder), 100)) if holder else visit.phrase("lock_free")
    listed = ", ".join([*shown, "…"] if len(shown) < len(open_lines) else shown)
    visit.context.append(visit.phrase("session_start", count=len(open_lines), lines=listed, lock=lock))


def prompt(visit: Visit) -> None:
    event, project = visit.event, visit.project
    if event.agent:  # a task for a subagent, written by its parent
        return
    automation = anchor.marked_automation(event.prompt) if event.person else ""
    if automation:
        from continuity.hook.claiming import claim

        automation = claim(visit, automation)
        if visit.refusal:
            return
    with visit.session() as session:
        session.in_turn, session.awaiting_agents, session.state_unread = True, False, False
        if event.person and not automation and event.prompt.strip() not in session.scheduled:
            _person_typed(visit, session)
        if sessions.is_superseded(project, session) and not session.owed_state:
            visit.context.append(visit.phrase("superseded", line=session.line))
            session.owed_state = True
        guard.check(visit, session)
        if session.owed_state:
            _deliver(visit, session)


def _deliver(visit: Visit, session: Session) -> None:
    from continuity.hook.delivery import state_of

    visit.context.append(state_of(visit, session))


def _person_typed(visit: Visit, session: Session) -> None:
    if session.registered:
        _call_off_successor(visit, session)
    guard.carry_on(session)
    breaking.forget(visit, session)
    session.attended = bool(session.automation) or session.attended
    session.running, session.agents = {}, ()
    if not session.wrote_this_turn:  # whatever changed between turns was the person's doing
        for line in {line for line, _ in session.watched.values()}:
            edits.watch(visit.project, session, line, afresh=True)
    if line := _anchored_line(visit):
        sessions.bind(visit.project, session, line)
    elif not session.line:
        _remember_request(session, visit.event.prompt)


def _call_off_successor(visit: Visit, session: Session) -> None:
    from continuity.ops import automations
    from continuity.ops.automation_status import WAITING, is_abandoned

    project, why = visit.project, "its user carried on in the old session"
    successor = project.db.automations.get(session.registered)
    if successor is None:
        return
    if automations.end(project, successor.id, WAITING, "cancelled", why):
        visit.tell_user("cancelled", id=successor.id)
    elif successor.status == "running" and not is_abandoned(successor):
        visit.tell_user("successor_running", id=successor.id, line=successor.line)
    else:  # so that `auto resume` does not start it behind its user's back
        automations.update(project, successor.id, dismissed=True)


def _anchored_line(visit: Visit) -> str:
    anchors = anchor.anchored_names(visit.event.prompt)
    known = names.listed(visit.project.store) if anchors else []
    found = {next(filter(None, (names.same(known, name) for name in spellings)), "") for spellings in anchors[:100]}
    if len(lines_named := found - {""}) == 1:
        return lines_named.pop()
    if anchors:
        visit.tell_user("several_anchors" if lines_named else "unknown_anchor", lines=clip(", ".join(known), 300))
    return ""


def _remember_request(session: Session, text: str) -> None:
    if "base64," in text:
        text = re.sub(r"data:[\w/+.-]{1,60};base64,[\w+/=]+", "[image]", text)
    if text := clip(text.strip(), _REQUEST_BYTES):
        session.requests = tuple(dict.fromkeys((*session.requests[:1], text)))
