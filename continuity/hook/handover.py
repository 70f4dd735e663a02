"""A turn's end with something to hand over: seal what was edited, insist on a handoff, register the successor."""

from __future__ import annotations

import os

from continuity.hook import after_tool, delegation, guard
from continuity.hook.visit import Visit
from continuity.ops import automation_status, automations, edits, hops, sessions, work
from continuity.rules import brakes
from continuity.rules.tiers import MOST_BLOCKS
from continuity.store import enrolment, lines
from continuity.store.rows import Automation, Session
from continuity.store.units import show_duration


def at_turn_end(visit: Visit, noticed: list[str], still_working: bool) -> None:
    with visit.session() as session:
        after_tool.take_up(visit, session, noticed)
    if session.line in noticed:
        session = after_tool.note_handoff(visit)
    # The host stops again when its subagents have, and their work belongs in the handoff.
    why = "" if still_working else _why_due(visit, session)
    missing = _missing(visit, session) if why and session.line else ""
    # Asked before sealing, which would rewrite the file under an agent that is about to write it.
    if missing and why != "compacted" and not _excused(visit, session):
        _withdraw_successor(visit, session)
        if not session.gave_up and visit.block(guard.request(visit, session, why, missing)):
            return
    if not _seal(visit, session):
        if visit.refusal:
            return
        missing = missing or "refused"
    session = visit.project.db.sessions.get(session.id) or session
    if not why:
        return
    if not session.line:
        _ask_for_a_line(visit, session)
    elif not missing:
        _hand_on(visit, session, why)
    elif why != "compacted" and not _excused(visit, session):
        _give_up(visit, session)


def _why_due(visit: Visit, session: Session) -> str:
    if session.due or not (hop := visit.hop(session)):
        return session.due
    worked = session.handoff_at or work.has_changes(visit.project, session)
    return "step" if worked and hop.status == "running" else ""


def _missing(visit: Visit, session: Session) -> str:
    """Empty if the session has updated its bundle since the tree's content last changed."""
    project = visit.project
    if not session.handoff_at:
        return "none"
    content = project.content()
    # Where git cannot say, edits since the sealing are all that we know of.
    moved = content != session.handoff or (not content and not session.edited and work.has_changes(project, session))
    return "outdated" if moved else ""


def _excused(visit: Visit, session: Session) -> bool:
    """With no work of its own to hand over, a session whose line has moved on or closed is asked for nothing."""
    project = visit.project
    if work.has_changes(project, session) or session.edited:
        return False
    taken = sessions.is_superseded(project, session) or sessions.forbidden(project, session, session.line)
    return bool(session.registered or taken or lines.load(project.store, session.line).status == "done")


def _withdraw_successor(visit: Visit, session: Session) -> None:
    if session.registered:
        with visit.session() as current:
            why = "the old session went on working"
            automations.end(visit.project, current.registered, automation_status.WAITING, "cancelled", why)
            current.registered = ""


def _seal(visit: Visit, session: Session) -> bool:
    """False if the session's own bundle was refused. A refusal goes back to the model while blocks remain."""
    refusals = edits.seal_edited(visit.project, session) if session.edited else {}
    for line in session.edited.keys() - refusals.keys():
        if not session.due:
            visit.tell_user("sealed", line=line)
    if not refusals:
        return True
    causes = " ".join(error.message for error in refusals.values())
    if visit.block(visit.phrase("seal_refused", causes=causes)):
        return False
    visit.tell_user("seal_refused", causes=causes)
    with visit.session() as current:
        current.edited = {}
        if session.line in refusals:
            current.handoff, current.handoff_at = "", 0
    return session.line not in refusals


def _ask_for_a_line(visit: Visit, session: Session) -> None:
    if session.writes and session.due == "context":
        visit.block(guard.request(visit, session, session.due), most=1)


def _give_up(visit: Visit, session: Session) -> None:
    if not session.gave_up:
        with visit.session() as current:
            current.gave_up = True
        work.salvage(visit.project, session, full=True)
        visit.tell_user("gave_up", line=session.line, blocks=MOST_BLOCKS)


def _hand_on(visit: Visit, session: Session, why: str) -> None:
    project = visit.project
    if session.registered:
        _check_delegation(visit, session)
        return
    hop = visit.hop(session)
    # One that was asked just before the host compacted has still ended its turn for us, and expects a successor.
    full = why == "context" or (why == "compacted" and session.handoff_at >= session.due_at)
    if lines.load(project.store, session.line).status == "done" or not (full or (hop and hops.goes_on(project, hop))):
        return
    if sessions.is_superseded(project, session) or (hop and hop.status != "running"):
        return
    successor, held_back = hops.following(project, hop) if hop else (_first_successor(visit, session), "")
    successor.predecessor, successor.model = session.id, successor.model or session.model
    if successor.launcher == visit.event.host and not automations.brake(project, successor):
        successor.call = delegation.scheduler_call(visit, successor)
    with visit.session() as session:
        if session.registered:  # by another Stop at the same moment
            return
        session.registered = successor.id
        automations.register(project, successor, held_back)
    successor = automations.set_off(project, successor)
    if successor.call and successor.status == "pending":
        visit.refusal = delegation.request(visit, successor)  # once for each registration, so outside the count
    else:
        _announce(visit, session, successor)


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
