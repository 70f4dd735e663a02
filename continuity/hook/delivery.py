"""Giving a session its line's state."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.lines import in_force
from continuity.ops.sealing import drafts
from continuity.ops.sessions import bundle_edits
from continuity.ops.state import briefing, gather
from continuity.rules.anchor import state_mark
from continuity.store.session import Session
from continuity.text import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def state_of(hook: Invocation, session: Session) -> Callable[[], str]:
    """Notes now, in the caller's transaction, that the session has been shown it."""
    project = hook.project
    line = session.line
    session.receive_state(project.db.versions.latest_number(line))
    if line not in session.edited:
        if project.store.drafts:
            drafts.refresh(project.store, line, in_force.text(project, line))
        bundle_edits.put_right(project, session, line)
        bundle_edits.watch(project, session, line, afresh=True)

    def render() -> str:
        found = gather.gather(project, line, viewer=session)
        head = f"{state_mark(line)}\n{hook.phrase('state_intro')}\n"
        return head + briefing.render(project, found, briefing.HOOK_BYTES - size(head))

    return render
