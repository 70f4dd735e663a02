"""Registering the successor of a session that has handed off, and telling its user what happens next."""

from __future__ import annotations

import os

from continuity.durations import show_duration
from continuity.hook import delegation
from continuity.hook.invocation import Invocation
from continuity.ops.automations import chain, hops, status
from continuity.ops.sessions import binding
from continuity.rules import brakes
from continuity.store import enrolment
from continuity.store.rows import Automation, Session


def hand_on(hook: Invocation, session: Session) -> None:
    project, hop = hook.project, hook.hop(session)
    if session.gave_up:  # it has made up for that
        with hook.session() as session:
            session.gave_up = False
    if session.registered:
        _check_delegation(hook, session)
        return
    if binding.is_superseded(project, session) or not hops.goes_on(project, session.line, hop, session):
        return
    successor, held_back = hops.following(project, hop) if hop else (_first_successor(hook, session), "")
    successor.predecessor, successor.model = session.id, successor.model or session.model
    if successor.launcher == hook.event.host and not chain.brake(project, successor):
        successor.call = delegation.scheduler_call(hook, successor)
    with hook.session() as session:
        # All that took a while: another Stop, `auto cancel` or the runner's verdict may have come meanwhile.
        if session.registered or ((hop := hook.hop(session)) and hop.status != "running"):
            return
        session.registered = successor.id
        chain.register(project, successor, held_back)
    successor = chain.set_off(project, successor)
    if successor.call and successor.status == "pending":
        hook.refusal = delegation.request(hook, successor)  # once for each registration, so outside the count
    else:
        _announce(hook, session, successor)


def withdraw(hook: Invocation, session: Session) -> None:
    """The chain has not ended with that, so there is nothing to notify its user of."""
    if not session.registered:
        return
    project, why = hook.project, "the old session went on working"
    with hook.session() as current:
        if ended := chain.end(project, current.registered, status.WAITING, "cancelled", why):
            chain.update(project, ended.id, notified=True)
            chain.update(project, ended.previous, successor="")
        current.registered = ""


def _first_successor(hook: Invocation, session: Session) -> Automation:
    project, traits = hook.project, hook.host.TRAITS
    successor, configured = chain.new(project, session.line, traits.name), project.config.automation_launcher
    attended, successor.mode = hook.host.autonomy(hook.event)
    successor.chosen = configured == "headless" or enrolment.has(project.store.root, enrolment.unattended(traits.name))
    successor.launcher = brakes.launcher(
        configured,
        traits,
        attended=attended or session.attended,
        in_tmux=bool(os.environ.get("TMUX")),
        chosen=successor.chosen,
        may_edit=successor.mode in traits.edit_modes or session.edits_allowed,
    )
    return successor


def _check_delegation(hook: Invocation, session: Session) -> None:
    """The Stop after the model was given the scheduler's call."""
    successor = hook.project.db.automations.get(session.registered)
    if not (successor and successor.call) or session.announced == successor.id:
        return
    if ended := chain.end(hook.project, successor.id, ("pending",), "manual", status.NOT_SCHEDULED):
        successor = chain.set_off(hook.project, ended)
    _announce(hook, session, successor)


def _announce(hook: Invocation, session: Session, successor: Automation) -> None:
    with hook.session() as current:
        current.announced = successor.id
    values = {"line": successor.line, "id": successor.id, "why": successor.reason and f" ({successor.reason})"}
    if successor.status == "refused":
        hook.tell_user("refused", **values)
    elif successor.status == "manual":
        how = "clear" if session.process else "start" if hook.host.TRAITS.command else "paste"
        hook.tell_user(f"manual_{how}", command=status.start_command(hook.project, successor), **values)
    else:
        delay = show_duration(max(0, successor.due - successor.created))
        hook.tell_user("scheduled" if successor.call else successor.launcher, delay=delay, **values)
