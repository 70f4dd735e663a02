"""A turn's end with something to hand over: insist on a handoff where one is due, and seal what was edited."""

from __future__ import annotations

from continuity.hook import after_tool, guard, succession
from continuity.hook.visit import Visit
from continuity.ops import edits, sessions, work
from continuity.rules.tiers import MOST_BLOCKS
from continuity.store import lines
from continuity.store.rows import Session


def at_turn_end(visit: Visit, noticed: list[str], still_working: bool) -> None:
    with visit.session() as session:
        just_bound = after_tool.take_up(visit, session, list(session.edited))
    if just_bound or session.line in noticed:
        session = after_tool.note_handoff(visit)
    # The host stops again when its subagents have, and their work belongs in the handoff.
    why = "" if still_working else _why_due(visit, session)
    if why and session.line:
        _hand_over(visit, session, why)
        return
    _seal(visit, session)
    if why == "context" and session.writes and not visit.refusal:
        visit.block(guard.request(visit, session, why), most=1)


def _hand_over(visit: Visit, session: Session, why: str) -> None:
    missing = _missing(visit, session)
    # Asked before sealing, which would rewrite the file under an agent that is about to write it.
    if missing and _must_hand_off(visit, session, why):
        succession.withdraw(visit, session)
        if not session.gave_up and visit.block(guard.request(visit, session, why, missing)):
            return
    sealed = _seal(visit, session)
    if visit.refusal:
        return
    session = visit.project.db.sessions.get(session.id) or session
    if sealed and not missing:
        succession.hand_on(visit, session)
    elif _must_hand_off(visit, session, why):
        _give_up(visit, session)


def _why_due(visit: Visit, session: Session) -> str:
    hop = visit.hop(session)
    if hop and session.due in ("", "compacted") and hop.status == "running":
        # A hop owes a handoff for its work, however much room a compaction has made.
        return "step" if session.handoff_at or work.has_changes(visit.project, session) else session.due
    return session.due


def _missing(visit: Visit, session: Session) -> str:
    """Empty if the session has updated its bundle since the tree's content last changed."""
    if not session.handoff_at:
        return "none"
    content = session.handoff and visit.project.content()
    # Where git cannot say, now or then, the edit tools are all that we know of.
    moved = content != session.handoff if content else session.edited_at > session.handoff_at
    return "outdated" if moved else ""


def _must_hand_off(visit: Visit, session: Session, why: str) -> bool:
    """With no work of its own to hand over, a session whose line has moved on or closed is asked for nothing."""
    project = visit.project
    if why == "compacted":
        return False
    if work.has_changes(project, session) or session.edited:
        return True
    taken = sessions.is_superseded(project, session) or sessions.forbidden(project, session, session.line)
    return not (session.registered or taken or lines.load(project.store, session.line).status == "done")


def _seal(visit: Visit, session: Session) -> bool:
    """False if the session's own bundle was refused. A refusal goes back to the model while blocks remain."""
    refusals = edits.seal_edited(visit.project, session) if session.edited else {}
    for line in session.edited.keys() - refusals.keys():
        if not session.due:
            visit.tell_user("sealed_clear" if session.process and line == session.line else "sealed", line=line)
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


def _give_up(visit: Visit, session: Session) -> None:
    if not session.gave_up:
        with visit.session() as current:
            current.gave_up = True
        work.salvage(visit.project, session, full=True)
        visit.tell_user("gave_up", line=session.line, blocks=MOST_BLOCKS)
