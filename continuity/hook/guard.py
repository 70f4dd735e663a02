"""Watching a session's context, calls and time, and saying so once at each crossing."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.sessions import context_size
from continuity.rules import tiers
from continuity.store.rows import Session
from continuity.system.clock import elapsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hook.invocation import Text


def check(hook: Invocation, session: Session) -> None:
    if context_size.measure(session):
        _rearm(hook, session)
        session.owed_pin = not session.pinned_ahead
    if hook.event.kind != "stop":  # where any word to the model would force another turn
        _pin_if_due(hook, session)
    if session.size is not None and session.size >= session.snooze:
        _cross(hook, session, session.size, context_size.handoff_point(hook.project, session))
    if hook.event.kind == "after" and session.due in ("", "compacted") and (hop := hook.hop(session)):
        if hop.began and elapsed(hop.began, hook.now) > hop.timeout:
            _fall_due(hook, session, "timeout")
        elif session.budget and session.calls >= session.budget:
            _fall_due(hook, session, "budget")


def _cross(hook: Invocation, session: Session, size: int, point: int) -> None:
    kind, tier = hook.event.kind, tiers.tier(size, point)
    if tier < session.tier:  # the conversation was rewound, or the limit raised
        session.tier, session.due = tier, "" if session.due == "context" else session.due
    # A person who has just asked for something gets an answer first, and tier 2 waits for a turn to speak in.
    tier = min(tier, 2) if kind == "prompt" else 1 if (kind, tier) == ("stop", 2) else tier
    if tier <= session.tier:
        return
    figures = {"size": f"{size:,}", "point": f"{point:,}"}
    working = bool(session.line or session.writes)
    if tier == 3:
        if kind != "stop" or not session.line:
            hook.tell_user("full" if working else "full_idle", **figures)
        _fall_due(hook, session, "context", silently=not working)
    elif not session.tier:
        hook.tell_user("filling", **figures)
    if tier == 2 and working:
        hook.context.append(hook.template("wind-down", line=session.line, **figures))
    session.tier = tier


def _fall_due(hook: Invocation, session: Session, why: str, *, silently: bool = False) -> None:
    session.due, session.due_at, session.due_calls = why, hook.now["wall"], session.calls
    if hook.event.kind != "stop" and not silently:
        hook.context.append(request(hook, session, why))


def request(hook: Invocation, session: Session, why: str, missing: str = "") -> Text:
    """Asks for the handoff. `missing` is what a turn that tried to end still lacks."""
    return hook.template(
        "hand-off" if session.line else "open-line",
        why=why,
        missing=missing,
        line=session.line,
        path=hook.project.store.draft_path(session.line or "LINE"),
    )


def carry_on(session: Session) -> None:
    """A person has typed. If that was past the handoff point, it is their choice."""
    if session.tier == 3 and session.size:
        session.tier, session.snooze = 2, tiers.left_alone_until(session.size)
    session.due, session.blocks, session.gave_up, session.registered = "", 0, False, ""


def about_to_compact(hook: Invocation) -> None:
    if not hook.event.agent:
        with hook.session() as session:
            context_size.measure(session)
            context_size.learn_compaction(hook.project, session)


def has_compacted(hook: Invocation) -> None:
    if not hook.event.agent:
        with hook.session() as session:
            context_size.forget_size(session)
            _rearm(hook, session)
            _pin(hook, session)


def _rearm(hook: Invocation, session: Session) -> None:
    from continuity.hook import repeats

    repeats.forget(hook, session)
    session.tier = session.snooze = 0
    if session.due == "context":
        session.due, session.blocks, session.gave_up = "compacted", 0, False


def _pin_if_due(hook: Invocation, session: Session) -> None:
    """A host that announces no compaction does it right after a prompt, and keeps what that prompt's hook added."""
    session.pinned_ahead = False
    if hook.event.kind == "prompt" and not hook.host.TRAITS.announces_compaction:
        limit = context_size.compaction_size(hook.project, session)
        session.pinned_ahead = bool(limit and session.size and session.size >= limit)
    if (session.owed_pin or session.pinned_ahead) and not session.owed_state:
        _pin(hook, session)
    session.owed_pin = False


def _pin(hook: Invocation, session: Session) -> None:
    from continuity.ops.state.briefing import purpose
    from continuity.rules.anchor import PIN_MARK

    hook.context.append(lambda: (text := purpose(hook.project, session)) and f"{PIN_MARK}\n{text}")
