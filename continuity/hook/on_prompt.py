"""A session's start and its prompts: where it is bound to a line, never by guessing."""

from __future__ import annotations

import os
import re

from continuity.hook import guard, repeats
from continuity.hook.invocation import Invocation
from continuity.ops.lock import leases
from continuity.ops.sessions import binding, bundle_edits, unsaved_work
from continuity.rules import anchor
from continuity.store import lines, names
from continuity.store.rows import Session
from continuity.text import clip, size

_REQUEST_BYTES = 3500
_NAMES_BYTES = 150


def session_starts(hook: Invocation) -> None:
    project = hook.project
    with hook.session() as session:
        binding.prune(project)
        if hook.event.cleared and not session.line and (line := _line_before_clear(hook, session)):
            binding.bind(project, session, line)
            hook.tell_user("carried_on", line=line)
            _deliver(hook, session)
    # A hop is about to be bound by its prompt, and is to know of no other line.
    hop = project.db.automations.get(os.environ.get(binding.AUTOMATION_VARIABLE, ""))
    if not session.line and not (hop and hop.status == "running" and not hop.session):
        _introduce(hook)


def _line_before_clear(hook: Invocation, session: Session) -> str:
    """Only where the host proves that this is the same process, and only after a handoff."""
    earlier = hook.project.db.sessions.before_in_process(session)
    if not (earlier and session.process and earlier.process == session.process and earlier.handoff_at):
        return ""
    from continuity.ops.automations.status import is_abandoned

    others = (hop for hop in hook.project.db.automations.active_on(earlier.line) if hop.id != earlier.automation)
    busy = not all(map(is_abandoned, (hop for hop in others if hop.status == "running")))
    finished = lines.load(hook.project.store, earlier.line).status == "done"
    return "" if busy or finished or unsaved_work.has_changes(hook.project, earlier) else earlier.line


def _introduce(hook: Invocation) -> None:
    open_lines = [line.name for line in lines.unfinished(hook.project.store)]
    if not open_lines:
        return
    shown = list(open_lines[:20])
    while size(", ".join(shown)) > _NAMES_BYTES:
        shown.pop()
    holder = leases.rival(hook.project, hook.project.store.tree, "")
    lock = hook.phrase("lock_held", holder=clip(leases.describe(holder), 100)) if holder else hook.phrase("lock_free")
    listed = ", ".join([*shown, "…"] if len(shown) < len(open_lines) else shown)
    hook.context.append(hook.phrase("session_start", count=len(open_lines), lines=listed, lock=lock))


def prompt(hook: Invocation) -> None:
    event, project = hook.event, hook.project
    if event.agent:  # a task for a subagent, written by its parent
        return
    automation = anchor.marked_automation(event.prompt) if event.person else ""
    if automation:
        from continuity.hook.claiming import claim

        automation = claim(hook, automation)
        if hook.refusal:
            return
    with hook.session() as session:
        session.in_turn, session.awaiting_agents, session.state_unread = True, False, False
        if event.person and not automation and event.prompt.strip() not in session.scheduled:
            _person_typed(hook, session)
        if binding.is_superseded(project, session) and not session.owed_state:
            hook.context.append(hook.phrase("superseded", line=session.line))
            session.owed_state = True
        guard.check(hook, session)
        if session.owed_state:
            _deliver(hook, session)


def _deliver(hook: Invocation, session: Session) -> None:
    from continuity.hook.delivery import state_of

    hook.context.append(state_of(hook, session))


def _person_typed(hook: Invocation, session: Session) -> None:
    if session.registered:
        _call_off_successor(hook, session)
    guard.carry_on(session)
    repeats.forget(hook, session)
    session.attended = bool(session.automation) or session.attended
    session.running, session.agents = {}, ()
    if not session.wrote_this_turn:  # whatever changed between turns was the person's doing
        for line in {line for line, _ in session.watched.values()}:
            bundle_edits.watch(hook.project, session, line, afresh=True)
    if line := _anchored_line(hook):
        binding.bind(hook.project, session, line)
    elif not session.line:
        _remember_request(session, hook.event.prompt)


def _call_off_successor(hook: Invocation, session: Session) -> None:
    from continuity.ops.automations import chain
    from continuity.ops.automations.status import WAITING, is_abandoned

    project, why = hook.project, "its user carried on in the old session"
    successor = project.db.automations.get(session.registered)
    if successor is None:
        return
    if chain.end(project, successor.id, WAITING, "cancelled", why):
        hook.tell_user("cancelled", id=successor.id)
    elif successor.status == "running" and not is_abandoned(successor):
        hook.tell_user("successor_running", id=successor.id, line=successor.line)
    else:  # so that `auto resume` does not start it behind its user's back
        chain.update(project, successor.id, dismissed=True)


def _anchored_line(hook: Invocation) -> str:
    anchors = anchor.anchored_names(hook.event.prompt)
    known = names.listed(hook.project.store) if anchors else []
    found = {next(filter(None, (names.same(known, name) for name in spellings)), "") for spellings in anchors[:100]}
    if len(lines_named := found - {""}) == 1:
        return lines_named.pop()
    if anchors:
        hook.tell_user("several_anchors" if lines_named else "unknown_anchor", lines=clip(", ".join(known), 300))
    return ""


def _remember_request(session: Session, text: str) -> None:
    if "base64," in text:
        text = re.sub(r"data:[\w/+.-]{1,60};base64,[\w+/=]+", "[image]", text)
    if text := clip(text.strip(), _REQUEST_BYTES):
        session.requests = tuple(dict.fromkeys((*session.requests[:1], text)))
