"""The end of a turn or a session. Most need only release the lease; `handover` has the rest."""

from __future__ import annotations

import time

from continuity.hook import guard
from continuity.hook.invocation import Invocation
from continuity.hosts import transcript
from continuity.hosts.values import Outcome
from continuity.ops.lock import leases
from continuity.ops.sessions import bundle_edits, unsaved_work
from continuity.store.rows import Session
from continuity.system import process

_MESSAGE_KEPT = 4000
_FLUSH_WAIT = 0.25


def turn_ends(hook: Invocation) -> None:
    project, event = hook.project, hook.event
    _await_last_reply(hook)
    with hook.session() as session:
        guard.check(hook, session)
        session.scheduled = tuple(prompt.strip() for prompt in event.scheduled[:20])
        session.last_message = event.last_message[-_MESSAGE_KEPT:] if session.line else ""
        # Some hosts fire no hook after a command that outlasts their patience.
        noticed = bundle_edits.notice(project, session) if session.wrote_this_turn or session.due else []
        still_working = event.background or bool(session.agents)
        quiet = not (session.edited or session.due or session.automation)
        if quiet:
            _rest(hook, session, still_working)
    if session.line:
        unsaved_work.compare_with_baseline(project, session)
    if quiet:
        return
    from continuity.hook import stop_handoff

    stop_handoff.at_turn_end(hook, noticed, still_working)
    if not hook.refusal:
        with hook.session() as session:
            _rest(hook, session, still_working)
        if not still_working:
            _conclude(hook, session, Outcome())


def _await_last_reply(hook: Invocation) -> None:
    event = hook.event
    if not (hook.host.TRAITS.flushes_late and event.last_message and hook.host.autonomy(event)[0]):
        return
    session = hook.project.db.sessions.get(event.session)
    deadline = time.monotonic() + _FLUSH_WAIT
    while session and session.in_turn and time.monotonic() < deadline:
        replies = (
            record for _, record in transcript.backward(event.transcript, hook.host.TRAITS.usage_marks, session.scanned)
        )
        if (latest := next(filter(None, map(hook.host.usage, replies)), None)) and not latest.continues:
            return
        time.sleep(0.02)


def _rest(hook: Invocation, session: Session, still_working: bool) -> None:
    """A background subagent keeps the lease; a background shell, such as a dev server, does not."""
    session.awaiting_agents, session.state_unread = still_working, False
    if not still_working:
        session.in_turn, session.wrote_this_turn, session.running = False, False, {}
        leases.release(hook.project, session)


def _conclude(hook: Invocation, session: Session, outcome: Outcome) -> None:
    """A headless hop is judged by its runner when it exits. Any other stays open, so it is judged here."""
    hop = hook.project.db.automations.get(session.automation) if session.automation else None
    if not (hop and hop.status == "running"):
        return
    from continuity.ops.automations import chain, hops

    if hop.launcher == "headless":
        chain.replace_dead_runner(hook.project, hop.id)
    elif (ended := hops.conclude(hook.project, hop.id, outcome)) and not process.is_alive(hop.runner):
        chain.set_off(hook.project, ended)


def cut_short(hook: Invocation) -> None:
    """An error, an interrupt or the session's end: nothing can be asked of the model any more."""
    project, event = hook.project, hook.event
    with hook.session() as session:
        if session.wrote_this_turn:
            bundle_edits.notice(project, session)
        session.agents = ()
        _rest(hook, session, still_working=False)
    if event.kind == "end" and session.edited:
        bundle_edits.seal_edited(project, session)
    if session.line:
        unsaved_work.compare_with_baseline(project, session)
        unsaved_work.salvage(project, session)
    if session.automation:
        from continuity.hosts.claude_dialect import is_limit

        error = event.last_message[:300]
        _conclude(hook, session, Outcome(error=error, limited=is_limit(error)))


def subagent(hook: Invocation) -> None:
    """For a host whose Stop does not say which subagents are still running."""
    with hook.session() as session:
        others = tuple(agent for agent in session.agents if agent != hook.event.agent)
        session.agents = (*others[-31:], hook.event.agent) if hook.event.kind == "agent_start" else others
        if session.awaiting_agents and not session.agents:
            _rest(hook, session, still_working=False)
