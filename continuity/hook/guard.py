"""Watching a session's context, calls and time, and saying so once at each crossing."""

from __future__ import annotations

from continuity.hook.visit import Visit
from continuity.ops import gauge
from continuity.rules import tiers
from continuity.rules.lease import elapsed
from continuity.store.rows import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hook.visit import Text


def check(visit: Visit, session: Session) -> None:
    if gauge.measure(session):
        _rearm(visit, session)
        session.owed_pin = not session.pinned_ahead
    if visit.event.kind != "stop":  # where any word to the model would force another turn
        _pin_if_due(visit, session)
    if session.size is not None and session.size >= session.snooze:
        _cross(visit, session, session.size, gauge.handoff_point(visit.project, session))
    if visit.event.kind == "after" and session.due in ("", "compacted") and (hop := visit.hop(session)):
        if hop.began and elapsed(hop.began, visit.now) > hop.timeout:
            _fall_due(visit, session, "timeout")
        elif session.budget and session.calls >= session.budget:
            _fall_due(visit, session, "budget")


def _cross(visit: Visit, session: Session, size: int, point: int) -> None:
    kind, tier = visit.event.kind, tiers.tier(size, point)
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
            visit.tell_user("full" if working else "full_idle", **figures)
        _fall_due(visit, session, "context", silently=not working)
    elif not session.tier:
        visit.tell_user("filling", **figures)
    if tier == 2 and working:
        visit.context.append(visit.template("wind-down", line=session.line, **figures))
    session.tier = tier


def _fall_due(visit: Visit, session: Session, why: str, *, silently: bool = False) -> None:
    session.due, session.due_at, session.due_calls = why, visit.now["wall"], session.calls
    if visit.event.kind != "stop" and not silently:
        visit.context.append(request(visit, session, why))


def request(visit: Visit, session: Session, why: str, missing: str = "") -> Text:
    """Asks for the handoff. `missing` is what a turn that tried to end still lacks."""
    return visit.template(
        "hand-off" if session.line else "open-line",
        why=why,
        missing=missing,
        line=session.line,
        path=visit.project.store.draft_path(session.line or "LINE"),
    )


def carry_on(session: Session) -> None:
    """A person has typed. If that was past the handoff point, it is their choice."""
    if session.tier == 3 and session.size:
        session.tier, session.snooze = 2, tiers.left_alone_until(session.size)
    session.due, session.blocks, session.gave_up, session.registered = "", 0, False, ""


def about_to_compact(visit: Visit) -> None:
    if not visit.event.agent:
        with visit.session() as session:
            gauge.measure(session)
            gauge.learn_compaction(visit.project, session)


def has_compacted(visit: Visit) -> None:
    if not visit.event.agent:
        with visit.session() as session:
            gauge.forget_size(session)
            _rearm(visit, session)
            _pin(visit, session)


def _rearm(visit: Visit, session: Session) -> None:
    from continuity.hook import breaking

    breaking.forget(visit, session)
    session.tier = session.snooze = 0
    if session.due == "context":
        session.due, session.blocks, session.gave_up = "compacted", 0, False


def _pin_if_due(visit: Visit, session: Session) -> None:
    """A host that announces no compaction does it right after a prompt, and keeps what that prompt's hook added."""
    session.pinned_ahead = False
    if visit.event.kind == "prompt" and not visit.host.TRAITS.announces_compaction:
        limit = gauge.compaction_size(visit.project, session)
        session.pinned_ahead = bool(limit and session.size and session.size >= limit)
    if (session.owed_pin or session.pinned_ahead) and not session.owed_state:
        _pin(visit, session)
    session.owed_pin = False


def _pin(visit: Visit, session: Session) -> None:
    from continuity.ops.briefing import purpose
    from continuity.rules.anchor import PIN_MARK

    visit.context.append(lambda: (text := purpose(visit.project, session)) and f"{PIN_MARK}\n{text}")
