"""Before a tool runs: the lock, other lines' bundles, the write gate and the breakers."""

from __future__ import annotations

from continuity.hook import aim as aims
from continuity.hook import breaking
from continuity.hook.aim import Aim
from continuity.hook.visit import Visit
from continuity.hosts.values import Call
from continuity.ops import edits, leases, sessions, work
from continuity.rules.tiers import CALLS_OF_GRACE
from continuity.store.rows import Lease, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hook.visit import Text

_MOST_RUNNING = 32
# With these a hop could start more sessions than its brakes allow, or take our hooks away.
_FOR_PEOPLE = (("auto", "add"), ("auto", "resume"), ("install",), ("uninstall",))


def before_tool(visit: Visit) -> None:
    project, call = visit.project, visit.event.calls[0]
    aim, key = aims.of(project.store, call), breaking.call_key(call)
    with visit.session() as session:
        if not (visit.event.agent or breaking.from_unmarked_subagent(visit, session)):
            session.in_turn = True
            session.calls += not (call.id and key in session.running)
        visit.refusal = _refusal(visit, session, call, aim) or breaking.refusal(visit, session, call)
        if visit.refusal:
            return
        session.running[key] = {"kind": call.kind, "lines": aim.lines + aim.sealing}
        session.running = dict(list(session.running.items())[-_MOST_RUNNING:])
        # Where it cannot reach the store, a sealing command edits the draft.
        edited = aim.lines + (aim.sealing if project.store.drafts else [])
        session.wrote_this_turn = session.wrote_this_turn or bool(aim.trees or edited)
        for line in edited:
            edits.watch(project, session, line)
        for tree in aim.trees if session.line else ():
            leases.take(project, leases.of_session(project, session, tree), leases.holders(session.id))
        needs_baseline = bool(call.shell and aim.trees) and work.needs_baseline(project, session)
    if needs_baseline:
        work.take_baseline(project, session)


def _refusal(visit: Visit, session: Session, call: Call, aim: Aim) -> Text:
    scheduler = visit.host.TRAITS.scheduler_tool
    if scheduler and call.tool.endswith(scheduler):
        from continuity.hook import delegation

        return delegation.refusal(visit, session, call)
    if session.automation and not session.attended and _is_for_people(call):
        return visit.phrase("for_people")
    if aim.copy:
        return visit.phrase("copy_of_bundle", path=visit.project.store.draft_path(aim.copy))
    if not (aim.trees or aim.lines or aim.sealing):
        return ""
    return (
        _ended(visit, session)
        or next(
            filter(None, (sessions.forbidden(visit.project, session, line) for line in aim.lines + aim.sealing)), ""
        )
        or _locked(visit, session, call, aim)
        or _superseded(visit, session)
        or _gated(visit, session, call, aim)
    )


def _is_for_people(call: Call) -> bool:
    if "continuity" not in call.shell:
        return False
    from continuity.hosts.shell import subcommand

    ours = (subcommand(words) for words in call.commands if words[0] == "continuity")
    return any(words[: len(start)] == start for words in ours for start in _FOR_PEOPLE)


def _ended(visit: Visit, session: Session) -> str:
    """A hop that was cancelled, or given up for dead, may have a successor by now."""
    hop = visit.hop(session)
    return visit.phrase("hop_over", id=hop.id, status=hop.status) if hop and hop.status != "running" else ""


def _locked(visit: Visit, session: Session, call: Call, aim: Aim) -> str:
    if not visit.project.config.lock_enforce:
        return ""
    for tree in aim.trees:
        holder = leases.rival(visit.project, tree, session.line, leases.holders(session.id))
        if holder and (session.line or _stops_unbound(holder, call)):
            return visit.phrase("lock_busy", holder=leases.describe(holder))
    return ""


def _stops_unbound(holder: Lease, call: Call) -> bool:
    return call.kind == "edit" and holder.kind != "session"


def _superseded(visit: Visit, session: Session) -> Text:
    if not sessions.is_superseded(visit.project, session):
        return visit.phrase("superseded_batch", line=session.line) if session.state_unread else ""
    from continuity.hook.delivery import state_of

    state = state_of(visit, session)
    # The rest of this reply's calls were made without it too; and what a subagent is shown, its parent is not.
    session.state_unread, session.owed_state = visit.host.TRAITS.reports_batches, bool(visit.event.agent)
    return lambda: f"{visit.phrase('superseded_write', line=session.line)}\n\n{state()}"


def _gated(visit: Visit, session: Session, call: Call, aim: Aim) -> str:
    overdue = session.due in ("context", "budget", "timeout") and session.calls - session.due_calls > CALLS_OF_GRACE
    if not (overdue and aim.trees and visit.is_unattended(session)) or visit.event.agent:
        return ""
    from continuity.hosts.shell import only_commits

    path = visit.project.store.draft_path(session.line or "LINE")
    return "" if only_commits(call) else visit.phrase("gate", path=path)
