"""After tools have run: what they changed, the breakers, and the guard."""

from __future__ import annotations

from continuity.hook import guard, repeats
from continuity.hook import write_targets as aims
from continuity.hook.invocation import Invocation
from continuity.hosts.values import Call, Result
from continuity.ops.lock import leases
from continuity.ops.sessions import binding, bundle_edits, unsaved_work
from continuity.store.rows import Session


def after_tool(hook: Invocation) -> None:
    event = hook.event
    with hook.session() as session:
        subagent = bool(event.agent) or repeats.from_unmarked_subagent(hook, session)
        edited = []
        for call, result in zip(event.calls, event.results, strict=True):
            announced = session.running.pop(repeats.call_key(call), None) is not None
            session.calls += not (announced or subagent) and result.ran
            edited += _record(hook, session, call, result) if result.ran else []
            repeats.observe(hook, session, call, result)
        session.state_unread = False
        if not subagent:  # several of those may be writing a bundle each, so theirs count at the turn's end
            take_up(hook, session, edited)
            guard.check(hook, session)
            _mention_lock(hook, session)
            if session.owed_state:
                from continuity.hook.delivery import state_of

                hook.context.append(state_of(hook, session))
    if session.line in edited:
        note_handoff(hook)
    if session.due and session.automation:
        from continuity.ops.automations import chain

        chain.replace_dead_runner(hook.project, session.automation)


def _record(hook: Invocation, session: Session, call: Call, result: Result) -> list[str]:
    """Returns the lines whose bundles the call edited."""
    scheduler = hook.host.TRAITS.scheduler_tool
    if scheduler and call.tool.endswith(scheduler) and not result.failed:
        from continuity.hook import delegation

        delegation.record(hook, session, call)
    if (
        not session.line
        and not hook.event.agent
        and "continuity state --line" in call.shell
        and not session.told_unbound
    ):
        session.told_unbound = True
        hook.tell_user("still_unbound")
    if not call.writes or (call.kind == "edit" and result.failed):
        return []
    project, aim = hook.project, aims.of(hook.project.store, call)
    session.writes += bool(aim.trees)
    if call.kind == "edit":
        session.edits_allowed = True
        if aim.files:
            unsaved_work.edited(project, session, aim.files)
        for line in aim.lines:  # in case the before-hook did not run
            session.watched.setdefault(project.store.draft_path(line), [line, ""])
    return bundle_edits.notice(project, session, tuple(aim.lines)) if aim.lines or call.shell else []


def take_up(hook: Invocation, session: Session, edited: list[str]) -> bool:
    """Writing a bundle binds a session that is on no line; writing several at once says nothing."""
    if binds := not session.line and len(set(edited)) == 1:
        binding.bind(hook.project, session, edited[0])
    return binds


def note_handoff(hook: Invocation) -> Session:
    """The bundle describes the tree as it is now, whenever it comes to be sealed."""
    content = hook.project.content()
    with hook.session() as session:
        session.handoff, session.handoff_at = content, max(hook.now["wall"], session.edited_at)
    return session


def _mention_lock(hook: Invocation, session: Session) -> None:
    holder = (
        None if session.line else leases.rival(hook.project, hook.project.store.tree, "", leases.holders(session.id))
    )
    if holder and holder.line != session.told_of_lock:
        session.told_of_lock = holder.line
        hook.context.append(hook.phrase("tree_held", holder=leases.describe(holder)))
