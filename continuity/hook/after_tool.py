"""After tools have run: what they changed, the breakers, and the guard."""

from __future__ import annotations

from continuity.hook import aim as aims
from continuity.hook import breaking, guard
from continuity.hook.visit import Visit
from continuity.hosts.values import Call, Result
from continuity.ops import edits, leases, sessions, work
from continuity.store.rows import Session


def after_tool(visit: Visit) -> None:
    event = visit.event
    with visit.session() as session:
        subagent = bool(event.agent) or breaking.from_unmarked_subagent(visit, session)
        edited = []
        for call, result in zip(event.calls, event.results, strict=True):
            announced = session.running.pop(breaking.call_key(call), None) is not None
            session.calls += not (announced or subagent) and result.ran
            edited += _record(visit, session, call, result) if result.ran else []
            breaking.observe(visit, session, call, result)
        session.state_unread = False
        if not subagent:  # several of those may be writing a bundle each, so theirs count at the turn's end
            take_up(visit, session, edited)
            guard.check(visit, session)
            _mention_lock(visit, session)
            if session.owed_state:
                from continuity.hook.delivery import state_of

                visit.context.append(state_of(visit, session))
    if session.line in edited:
        note_handoff(visit)
    if session.due and session.automation:
        from continuity.ops import automations

        automations.replace_dead_runner(visit.project, session.automation)


def _record(visit: Visit, session: Session, call: Call, result: Result) -> list[str]:
    """Returns the lines whose bundles the call edited."""
    scheduler = visit.host.TRAITS.scheduler_tool
    if scheduler and call.tool.endswith(scheduler) and not result.failed:
        from continuity.hook import delegation

        delegation.record(visit, session, call)
    if (
        not session.line
        and not visit.event.agent
        and "continuity state --line" in call.shell
        and not session.told_unbound
    ):
        session.told_unbound = True
        visit.tell_user("still_unbound")
    if not call.writes or (call.kind == "edit" and result.failed):
        return []
    project, aim = visit.project, aims.of(visit.project.store, call)
    session.writes += bool(aim.trees)
    if call.kind == "edit":
        session.edits_allowed = True
        if aim.files:
            work.edited(project, session, aim.files)
        for line in aim.lines:  # in case the before-hook did not run
            session.watched.setdefault(project.store.draft_path(line), [line, ""])
    return edits.notice(project, session, tuple(aim.lines)) if aim.lines or call.shell else []


def take_up(visit: Visit, session: Session, edited: list[str]) -> bool:
    """Writing a bundle binds a session that is on no line; writing several at once says nothing."""
    if binds := not session.line and len(set(edited)) == 1:
        sessions.bind(visit.project, session, edited[0])
    return binds


def note_handoff(visit: Visit) -> Session:
    """The bundle describes the tree as it is now, whenever it comes to be sealed."""
    content = visit.project.content()
    with visit.session() as session:
        session.handoff, session.handoff_at = content, max(visit.now["wall"], session.edited_at)
    return session


def _mention_lock(visit: Visit, session: Session) -> None:
    holder = (
        None if session.line else leases.rival(visit.project, visit.project.store.tree, "", leases.holders(session.id))
    )
    if holder and holder.line != session.told_of_lock:
        session.told_of_lock = holder.line
        visit.context.append(visit.phrase("tree_held", holder=leases.describe(holder)))
