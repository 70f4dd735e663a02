"""A turn's end with something to hand over: gathers the facts for `rules/stop.py`, and does what that decides."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.hook import guard
from continuity.hook.invocation import Invocation
from continuity.ops.lines import in_force
from continuity.ops.sessions import binding, bundle_edits, terminal, unsaved_work
from continuity.rules import stop
from continuity.rules.stop import MOST_BLOCKS
from continuity.store.session import Session
from continuity.text import quote, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.rules.stop import Why

_MOST_NEWS = 20


def at_turn_end(hook: Invocation, noticed: list[str], still_working: bool) -> None:
    with hook.session() as session:
        just_bound = binding.bind_by_writing(hook.project, session, list(session.edited))
    if just_bound or session.line in noticed:
        session = bundle_edits.note_handoff(hook.project, session)
    facts = _facts(hook, session, still_working)
    session = hook.project.db.sessions.get(session.id) or session  # with the by-products that were found
    action = stop.decide(facts)
    if facts.missing and action != "seal" and session.registered:
        _withdraw_successor(hook)
    # Asked before sealing, which would rewrite the file under an agent that is about to write it.
    if action == "ask_for_handoff":
        with hook.session() as session:
            session.hear_of_moved(list(facts.moved))
            request = guard.request(hook, session, facts.why, facts.missing, some(facts.moved))
        hook.block(request, MOST_BLOCKS)
        return
    own_is_sealed = _seal(hook, session)
    if hook.refusal:
        return
    if not own_is_sealed:
        facts.missing = "none"
        facts.blocks = MOST_BLOCKS
        action = stop.decide(facts)
    if action == "seal_and_hand_on":
        _hand_on(hook, session)
    elif action == "seal_and_give_up":
        _give_up(hook, session, facts)
    elif action == "seal_and_ask_for_line":
        hook.block(guard.request(hook, session, facts.why), most=1)


def _hand_on(hook: Invocation, session: Session) -> None:
    if terminal.is_under_start(session):
        from continuity.hook import quitting

        quitting.offer_successor(hook)
    else:
        from continuity.hook import successor

        successor.hand_on(hook)


def _facts(hook: Invocation, session: Session, still_working: bool) -> stop.Facts:
    if still_working:  # the host stops again when its subagents have, and their work belongs in the handoff
        return stop.Facts(why="")
    facts = stop.Facts(
        why=_why_due(hook, session),
        bound=bool(session.line),
        blocks=session.blocks,
        gave_up=session.gave_up,
    )
    if not session.line:
        facts.has_unsaved_work = bool(session.writes)
    elif facts.why:
        _add_missing(hook, session, facts)
        facts.has_unsaved_work = bool(session.edited) or unsaved_work.has_changes(hook.project, session)
        facts.line_moved_on = _has_line_moved_on(hook, session)
    return facts


def _why_due(hook: Invocation, session: Session) -> Why:
    if session.is_asked_to_hand_off:
        return session.due
    if session.has_just_handed_off and terminal.is_under_start(session):
        return "quit"
    hop = hook.hop(session)
    if hop is None or hop.status != "running":
        return session.due
    # A hop owes a handoff for its work, however much room a compaction has made.
    if session.handoff_at or session.lost_handoff or unsaved_work.has_changes(hook.project, session):
        return "step"
    return session.due


def _add_missing(hook: Invocation, session: Session, facts: stop.Facts) -> None:
    """Nothing is missing if the session has updated its bundle since it last changed the tree's content."""
    if not session.handoff_at:
        facts.missing = "none"
        return
    facts.moved = tuple(unsaved_work.since_handoff(hook.project, session))
    if facts.moved:
        facts.missing = "outdated"


def _has_line_moved_on(hook: Invocation, session: Session) -> bool:
    project = hook.project
    if session.registered or binding.is_superseded(project, session):
        return True
    if binding.forbidden(project, session, session.line):
        return True
    return in_force.load(project, session.line).status == "done"


def _seal(hook: Invocation, session: Session) -> bool:
    """False if the session's own bundle was refused. A refusal goes back to the model while blocks remain."""
    if not session.edited:
        return True
    results = bundle_edits.seal_edited(hook.project, session, can_be_asked=session.blocks < MOST_BLOCKS)
    refusals = {}
    for line, result in results.items():
        if isinstance(result, Refused):
            refusals[line] = result
        else:
            _say_sealed(hook, session, line, result.effect.news())
    if not refusals:
        return True
    causes = " ".join(error.message for error in refusals.values())
    if hook.block(hook.phrase("seal_refused", causes=causes), MOST_BLOCKS):
        return False
    hook.tell_user("seal_refused", causes=causes)
    with hook.session() as current:
        for line in refusals:
            current.drop_edit(line)
        if session.line in refusals:
            current.forget_handoff()
    return session.line not in refusals


def _say_sealed(hook: Invocation, session: Session, line: str, news: list[str]) -> None:
    if news:
        hook.tell_user("sealed_news", line=line, news="; ".join(news[:_MOST_NEWS]))
    if session.due:  # the notice of its successor says the rest
        return
    if line == session.line and terminal.is_under_start(session):  # and so does that of what quitting does
        return
    hook.tell_user(_sealed_notice(hook, session, line), line=line, command=f"continuity start {quote(line)}")


def _sealed_notice(hook: Invocation, session: Session, line: str) -> str:
    if line != session.line or in_force.load(hook.project, line).status != "open":
        return "sealed"
    if hook.clear_carries_on(session):
        return "sealed_clear"
    if hook.host.TRAITS.command:
        return "sealed_start"
    return "sealed"


def _withdraw_successor(hook: Invocation) -> None:
    from continuity.ops.automations import chain

    with hook.session() as session:
        chain.withdraw(hook.project, session.registered, "the old session went on working")
        session.withdraw_successor()


def _give_up(hook: Invocation, session: Session, facts: stop.Facts) -> None:
    if session.gave_up:
        return
    with hook.session() as current:
        current.give_up()
    unsaved_work.salvage(hook.project, session, full=True)
    if facts.missing == "outdated":
        hook.tell_user("gave_up_outdated", line=session.line, blocks=MOST_BLOCKS, files=some(facts.moved))
    else:
        hook.tell_user("gave_up", line=session.line, blocks=MOST_BLOCKS)
