"""A turn's end with something to hand over: insist on a handoff where one is due, and seal what was edited."""

from __future__ import annotations

from continuity.hook import after_tool, guard, succession
from continuity.hook.invocation import Invocation
from continuity.ops.sessions import binding, bundle_edits, unsaved_work
from continuity.rules.tiers import MOST_BLOCKS
from continuity.store import lines
from continuity.store.rows import Session


def at_turn_end(hook: Invocation, noticed: list[str], still_working: bool) -> None:
    with hook.session() as session:
        just_bound = after_tool.take_up(hook, session, list(session.edited))
    if just_bound or session.line in noticed:
        session = after_tool.note_handoff(hook)
    # The host stops again when its subagents have, and their work belongs in the handoff.
    why = "" if still_working else _why_due(hook, session)
    if why and session.line:
        _hand_over(hook, session, why)
        return
    _seal(hook, session)
    if why == "context" and session.writes and not hook.refusal:
        hook.block(guard.request(hook, session, why), most=1)


def _hand_over(hook: Invocation, session: Session, why: str) -> None:
    missing = _missing(hook, session)
    # Asked before sealing, which would rewrite the file under an agent that is about to write it.
    if missing and _must_hand_off(hook, session, why):
        succession.withdraw(hook, session)
        if not session.gave_up and hook.block(guard.request(hook, session, why, missing)):
            return
    sealed = _seal(hook, session)
    if hook.refusal:
        return
    session = hook.project.db.sessions.get(session.id) or session
    if sealed and not missing:
        succession.hand_on(hook, session)
    elif _must_hand_off(hook, session, why):
        _give_up(hook, session)


def _why_due(hook: Invocation, session: Session) -> str:
    hop = hook.hop(session)
    if hop and session.due in ("", "compacted") and hop.status == "running":
        # A hop owes a handoff for its work, however much room a compaction has made.
        return "step" if session.handoff_at or unsaved_work.has_changes(hook.project, session) else session.due
    return session.due


def _missing(hook: Invocation, session: Session) -> str:
    """Empty if the session has updated its bundle since the tree's content last changed."""
    if not session.handoff_at:
        return "none"
    content = session.handoff and hook.project.content()
    # Where git cannot say, now or then, the edit tools are all that we know of.
    moved = content != session.handoff if content else session.edited_at > session.handoff_at
    return "outdated" if moved else ""


def _must_hand_off(hook: Invocation, session: Session, why: str) -> bool:
    """With no work of its own to hand over, a session whose line has moved on or closed is asked for nothing."""
    project = hook.project
    if why == "compacted":
        return False
    if unsaved_work.has_changes(project, session) or session.edited:
        return True
    taken = binding.is_superseded(project, session) or binding.forbidden(project, session, session.line)
    return not (session.registered or taken or lines.load(project.store, session.line).status == "done")


def _seal(hook: Invocation, session: Session) -> bool:
    """False if the session's own bundle was refused. A refusal goes back to the model while blocks remain."""
    refusals = bundle_edits.seal_edited(hook.project, session) if session.edited else {}
    for line in session.edited.keys() - refusals.keys():
        if not session.due:
            hook.tell_user("sealed_clear" if session.process and line == session.line else "sealed", line=line)
    if not refusals:
        return True
    causes = " ".join(error.message for error in refusals.values())
    if hook.block(hook.phrase("seal_refused", causes=causes)):
        return False
    hook.tell_user("seal_refused", causes=causes)
    with hook.session() as current:
        current.edited = {}
        if session.line in refusals:
            current.handoff, current.handoff_at = "", 0
    return session.line not in refusals


def _give_up(hook: Invocation, session: Session) -> None:
    if not session.gave_up:
        with hook.session() as current:
            current.gave_up = True
        unsaved_work.salvage(hook.project, session, full=True)
        hook.tell_user("gave_up", line=session.line, blocks=MOST_BLOCKS)
