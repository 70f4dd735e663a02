"""The end of a turn or a session. Most need only release the lease; `handover` has the rest."""

from __future__ import annotations

import time

from continuity.hook import guard
from continuity.hook.visit import Visit
from continuity.hosts import transcript
from continuity.hosts.values import Outcome
from continuity.ops import edits, leases, work
from continuity.store import process
from continuity.store.rows import Session

_MESSAGE_KEPT = 4000
_FLUSH_WAIT = 0.25


def turn_ends(visit: Visit) -> None:
    project, event = visit.project, visit.event
    _await_last_reply(visit)
    with visit.session() as session:
        guard.check(visit, session)
        session.scheduled = tuple(prompt.strip() for prompt in event.scheduled[:20])
        session.last_message = event.last_message[-_MESSAGE_KEPT:] if session.line else ""
        # Some hosts fire no hook after a command that outlasts their patience.
        noticed = edits.notice(project, session) if session.wrote_this_turn or session.due else []
        still_working = event.background or bool(session.agents)
        quiet = not (session.edited or session.due or session.automation)
        if quiet:
            _rest(visit, session, still_working)
    if session.line:
        work.compare_with_baseline(project, session)
    if quiet:
        return
    from continuity.hook import handover

    handover.at_turn_end(visit, noticed, still_working)
    if not visit.refusal:
        with visit.session() as session:
            _rest(visit, session, still_working)
        if not still_working:
            _conclude(visit, session, Outcome())


def _await_last_reply(visit: Visit) -> None:
    event = visit.event
    if not (visit.host.TRAITS.flushes_late and event.last_message and visit.host.autonomy(event)[0]):
        return
    session = visit.project.db.sessions.get(event.session)
    deadline = time.monotonic() + _FLUSH_WAIT
    while session and session.in_turn and time.monotonic() < deadline:
        replies = (
            record
            for _, record in transcript.backward(event.transcript, visit.host.TRAITS.usage_marks, session.scanned)
        )
        if (latest := next(filter(None, map(visit.host.usage, replies)), None)) and not latest.continues:
            return
        time.sleep(0.02)


def _rest(visit: Visit, session: Session, still_working: bool) -> None:
    """A background subagent keeps the lease; a background shell, such as a dev server, does not."""
    session.awaiting_agents, session.state_unread = still_working, False
    if not still_working:
        session.in_turn, session.wrote_this_turn, session.running = False, False, {}
        leases.release(visit.project, session)


def _conclude(visit: Visit, session: Session, outcome: Outcome) -> None:
    """A headless hop is judged by its runner when it exits. Any other stays open, so it is judged here."""
    hop = visit.project.db.automations.get(session.automation) if session.automation else None
    if not (hop and hop.status == "running"):
        return
    from continuity.ops import automations, hops

    if hop.launcher == "headless":
        automations.replace_dead_runner(visit.project, hop.id)
    elif (ended := hops.conclude(visit.project, hop.id, outcome)) and not process.is_alive(hop.runner):
        automations.set_off(visit.project, ended)


def cut_short(visit: Visit) -> None:
    """An error, an interrupt or the session's end: nothing can be asked of the model any more."""
    project, event = visit.project, visit.event
    with visit.session() as session:
        if session.wrote_this_turn:
            edits.notice(project, session)
        session.agents = ()
        _rest(visit, session, still_working=False)
    if event.kind == "end" and session.edited:
        edits.seal_edited(project, session)
    if session.line:
        work.compare_with_baseline(project, session)
        work.salvage(project, session)
    if session.automation:
        from continuity.hosts.common import is_limit

        error = event.last_message[:300]
        _conclude(visit, session, Outcome(error=error, limited=is_limit(error)))


def subagent(visit: Visit) -> None:
    """For a host whose Stop does not say which subagents are still running."""
    with visit.session() as session:
        others = tuple(agent for agent in session.agents if agent != visit.event.agent)
        session.agents = (*others[-31:], visit.event.agent) if visit.event.kind == "agent_start" else others
        if session.awaiting_agents and not session.agents:
            _rest(visit, session, still_working=False)
