"""Giving a session its line's state."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.sealing import drafts
from continuity.ops.sessions import bundle_edits
from continuity.ops.state import briefing, gather
from continuity.rules.anchor import state_mark
from continuity.store.rows import Session
from continuity.text import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def state_of(hook: Invocation, session: Session) -> Callable[[], str]:
    """Notes now, in the caller's transaction, that the session has been shown it."""
    project, line = hook.project, session.line
    session.owed_state, session.version = False, project.db.versions.latest_number(line)
    session.state_at = session.calls if session.state_at is None else session.state_at
    if line not in session.edited:
        drafts.refresh(project.store, line)
        bundle_edits.watch(project, session, line, afresh=True)

    def render() -> str:
        found = gather.gather(project, line)
        found.viewer = session.id
        if line in session.edited:  # the turn's end seals it; the agent need do nothing
            found.lines[0].warnings = [text for text in found.lines[0].warnings if not text.startswith("not sealed")]
        head = f"{state_mark(line)}\n{hook.phrase('state_intro')}\n"
        return head + briefing.render(project, found, briefing.HOOK_BYTES - size(head))

    return render
