"""Giving a session its line's state, and a hop the notes that come after that."""

from __future__ import annotations

from contextlib import suppress

from continuity.errors import Refused
from continuity.hook.invocation import Invocation
from continuity.ops.lines import in_force
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import drafts
from continuity.ops.sessions import bundle_edits
from continuity.ops.state import briefing, gather
from continuity.ops.state.sections import HOOK_BYTES
from continuity.rules.anchor import state_mark
from continuity.store import files, notes
from continuity.store.session import Session
from continuity.text import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def state_of(hook: Invocation, session: Session) -> Callable[[], str]:
    """Notes now, in the caller's transaction, that the session has been shown it."""
    project = hook.project
    line = session.line
    if project.db.plans.get(line):
        from continuity.ops.sessions import plan_edits

        plan_edits.catch_up(project, session)
    session.receive_state(project.db.versions.latest_number(line))
    session.receive_notes(files.signature(project.store.notes_path(line)), hook.now["wall"], [])
    if line not in session.edited:
        if project.store.drafts:
            drafts.refresh(project.store, line, in_force.text(project, line))
        bundle_edits.put_right(project, session, line)
        bundle_edits.watch(project, session, line, afresh=True)

    def render() -> str:
        found = gather.gather(project, line, viewer=session)
        head = f"{state_mark(line)}\n{hook.phrase('state_intro')}\n"
        return head + briefing.render(project, found, HOOK_BYTES - size(head))

    return render


def new_notes(hook: Invocation, session: Session) -> str:
    """A note is how its user speaks to a hop that is at work."""
    project = hook.project
    signature = files.signature(project.store.notes_path(session.line))
    since = notes.timestamp(session.notes_at)
    new = []
    with suppress(Refused):  # `state` says what is wrong with them
        for note in notes.load(project.store, session.line):
            if note.status == "live" and note.time >= since and note.id not in session.told_of_notes:
                new.append(note)
    session.receive_notes(signature, hook.now["wall"], [note.id for note in new])
    own_commands = [call.shell for call in hook.event.calls]
    redactor = Redactor(project)
    rows = []
    for note in new:
        if not any(note.text in command for command in own_commands):
            rows.append(f"- {note.id}: {redactor.note(note).text}")
    if not rows:
        return ""
    return "\n".join([hook.phrase("new_notes", line=session.line), *rows])
