"""Registering the successor of a session that has handed off, and telling its user what happens next."""

from __future__ import annotations

import os

from continuity.hook import delegation
from continuity.hook.visit import Visit
from continuity.ops import automation_status, automations, hops, sessions
from continuity.rules import brakes
from continuity.store import enrolment
from continuity.store.rows import Automation, Session
from continuity.store.units import show_duration


def hand_on(visit: Visit, session: Session) -> None:
    project, hop = visit.project, visit.hop(session)
    if session.gave_up:  # it has made up for that
        with visit.session() as session:
            session.gave_up = False
    if session.registered:
        _check_delegation(visit, session)
        return
    if sessions.is_superseded(project, session) or not hops.goes_on(project, session.line, hop, session):
        return
    successor, held_back = hops.following(project, hop) if hop else (_first_successor(visit, session), "")
    successor.predecessor, successor.model = session.id, successor.model or session.model
    if successor.launcher == visit.event.host and not automations.brake(project, successor):
        successor.call = delegation.scheduler_call(visit, successor)
    with visit.session() as session:
        # All that took a while: another Stop, `auto cancel` or the runner's verdict may have come meanwhile.
        if session.registered or ((hop := visit.hop(session)) and hop.status != "running"):
            return
        session.registered = successor.id
        automations.register(project, successor, held_back)
    successor = automations.set_off(project, successor)
    if successor.call and successor.status == "pending":
        visit.refusal = delegation.request(visit, successor)  # once for each registration, so outside the count
    else:
        _announce(visit, session, successor)


def withdraw(visit: Visit, session: Session) -> None:
    """The chain has not ended with that, so there is nothing to notify its user of."""
    if not session.registered:
        return
    project, why = visit.project, "the old session went on working"
    with visit.session() as current:
        if ended := automations.end(project, current.registered, automation_status.WAITING, "cancelled", why):
            automations.update(project, ended.id, notified=True)
            automations.update(project, ended.previous, successor="")
        current.registered = ""


def _first_successor(visit: Visit, session: Session) -> Automation:
    project, traits = visit.project, visit.host.TRAITS
    successor, configured = automations.new(project, session.line, traits.name), project.config.automation_launcher
    attended, successor.mode = visit.host.autonomy(visit.event)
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


def _check_delegation(visit: Visit, session: Session) -> None:
    """The Stop after the model was given the scheduler's call."""
    successor = visit.project.db.automations.get(session.registered)
    if not (successor and successor.call) or session.announced == successor.id:
        return
    if ended := automations.end(visit.project, successor.id, ("pending",), "manual", automation_status.NOT_SCHEDULED):
        successor = automations.set_off(visit.project, ended)
    _announce(visit, session, successor)


def _announce(visit: Visit, session: Session, successor: Automation) -> None:
    with visit.session() as current:
        current.announced = successor.id
    values = {"line": successor.line, "id": successor.id, "why": successor.reason and f" ({successor.reason})"}
    if successor.status == "refused":
        visit.tell_user("refused", **values)
    elif successor.status == "manual":
        how = "clear" if session.process else "start" if visit.host.TRAITS.command else "paste"
        visit.tell_user(f"manual_{how}", command=automation_status.start_command(visit.project, successor), **values)
    else:
        delay = show_duration(max(0, successor.due - successor.created))
        visit.tell_user("scheduled" if successor.call else successor.launcher, delay=delay, **values)
