"""Giving a session its line's state."""

from __future__ import annotations

from continuity.hook.visit import Visit
from continuity.ops import briefing, drafts, edits, state
from continuity.rules.anchor import state_mark
from continuity.rules.text import size
from continuity.store.rows import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def state_of(visit: Visit, session: Session) -> Callable[[], str]:
    """Notes now, in the caller's transaction, that the session has been shown it."""
    project, line = visit.project, session.line
    session.owed_state, session.version = False, project.db.version_number(line)
    session.state_at = session.calls if session.state_at is None else session.state_at
    if line not in session.edited:
        drafts.refresh(project.store, line)
        edits.watch(project, session, line, afresh=True)

    def render() -> str:
        found = state.gather(project, line)
        found.viewer = session.id
        if line in session.edited:  # the turn's end seals it; the agent need do nothing
            found.lines[0].warnings = [text for text in found.lines[0].warnings if not text.startswith("not sealed")]
        head = f"{state_mark(line)}\n{visit.phrase('state_intro')}\n"
        return head + briefing.render(project, found, briefing.HOOK_BYTES - size(head))

    return render
