"""Before a tool runs: the lock, other lines' bundles, the write gate and the breakers."""

from __future__ import annotations

from continuity.hook import repeats
from continuity.hook import write_targets as aims
from continuity.hook.invocation import Invocation
from continuity.hook.write_targets import Aim
from continuity.hosts.values import Call
from continuity.ops.lock import leases
from continuity.ops.sessions import binding, bundle_edits, unsaved_work
from continuity.rules.tiers import CALLS_OF_GRACE
from continuity.store.rows import Lease, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hook.invocation import Text

_MOST_RUNNING = 32
# With these a hop could start more sessions than its brakes allow, or take our hooks away.
_FOR_PEOPLE = (("auto", "add"), ("auto", "resume"), ("install",), ("uninstall",))


def before_tool(hook: Invocation) -> None:
    project, call = hook.project, hook.event.calls[0]
    aim, key = aims.of(project.store, call), repeats.call_key(call)
    with hook.session() as session:
        if not (hook.event.agent or repeats.from_unmarked_subagent(hook, session)):
            session.in_turn = True
            session.calls += not (call.id and key in session.running)
        hook.refusal = _refusal(hook, session, call, aim) or repeats.refusal(hook, session, call)
        if hook.refusal:
            return
        session.running[key] = {"kind": call.kind, "lines": aim.lines + aim.sealing}
        session.running = dict(list(session.running.items())[-_MOST_RUNNING:])
        # Where it cannot reach the store, a sealing command edits the draft.
        edited = aim.lines + (aim.sealing if project.store.drafts else [])
        session.wrote_this_turn = session.wrote_this_turn or bool(aim.trees or edited)
        for line in edited:
            bundle_edits.watch(project, session, line)
        for tree in aim.trees if session.line else ():
            leases.take(project, leases.of_session(project, session, tree), leases.holders(session.id))
        needs_baseline = bool(call.shell and aim.trees) and unsaved_work.needs_baseline(project, session)
    if needs_baseline:
        unsaved_work.take_baseline(project, session)


def _refusal(hook: Invocation, session: Session, call: Call, aim: Aim) -> Text:
    scheduler = hook.host.TRAITS.scheduler_tool
    if scheduler and call.tool.endswith(scheduler):
        from continuity.hook import delegation

        return delegation.refusal(hook, session, call)
    if session.automation and not session.attended and _is_for_people(call):
        return hook.phrase("for_people")
    if aim.copy:
        return hook.phrase("copy_of_bundle", path=hook.project.store.draft_path(aim.copy))
    if not (aim.trees or aim.lines or aim.sealing):
        return ""
    return (
        _ended(hook, session)
        or next(filter(None, (binding.forbidden(hook.project, session, line) for line in aim.lines + aim.sealing)), "")
        or _locked(hook, session, call, aim)
        or _superseded(hook, session)
        or _gated(hook, session, call, aim)
    )


def _is_for_people(call: Call) -> bool:
    if "continuity" not in call.shell:
        return False
    from continuity.shell.classify import subcommand

    ours = (subcommand(words) for words in call.commands if words[0] == "continuity")
    return any(words[: len(start)] == start for words in ours for start in _FOR_PEOPLE)


def _ended(hook: Invocation, session: Session) -> str:
    """A hop that was cancelled, or given up for dead, may have a successor by now."""
    hop = hook.hop(session)
    return hook.phrase("hop_over", id=hop.id, status=hop.status) if hop and hop.status != "running" else ""


def _locked(hook: Invocation, session: Session, call: Call, aim: Aim) -> str:
    if not hook.project.config.lock_enforce:
        return ""
    for tree in aim.trees:
        holder = leases.rival(hook.project, tree, session.line, leases.holders(session.id))
        if holder and (session.line or _stops_unbound(holder, call)):
            return hook.phrase("lock_busy", holder=leases.describe(holder))
    return ""


def _stops_unbound(holder: Lease, call: Call) -> bool:
    return call.kind == "edit" and holder.kind != "session"


def _superseded(hook: Invocation, session: Session) -> Text:
    if not binding.is_superseded(hook.project, session):
        return hook.phrase("superseded_batch", line=session.line) if session.state_unread else ""
    from continuity.hook.delivery import state_of

    state = state_of(hook, session)
    # The rest of this reply's calls were made without it too; and what a subagent is shown, its parent is not.
    session.state_unread, session.owed_state = hook.host.TRAITS.reports_batches, bool(hook.event.agent)
    return lambda: f"{hook.phrase('superseded_write', line=session.line)}\n\n{state()}"


def _gated(hook: Invocation, session: Session, call: Call, aim: Aim) -> str:
    overdue = session.due in ("context", "budget", "timeout") and session.calls - session.due_calls > CALLS_OF_GRACE
    if not (overdue and aim.trees and hook.is_unattended(session)) or hook.event.agent:
        return ""
    from continuity.shell.classify import only_commits

    path = hook.project.store.draft_path(session.line or "LINE")
    return "" if only_commits(call) else hook.phrase("gate", path=path)
