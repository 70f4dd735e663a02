"""What people typed into sessions. It is kept for the line's later sessions, on this machine only."""

from __future__ import annotations

from continuity.ops.project import Project
from continuity.rules import secrets
from continuity.store.rows import Message
from continuity.store.session import Session
from continuity.text import size, without_middle

_MESSAGE_BYTES = 4000
_MOST_KEPT = 100
_MERE_ASSENT = 20  # bytes, as in "go on" or "yes please"


def keep(project: Project, session: Session, text: str) -> None:
    """The caller holds a transaction."""
    text = without_middle(secrets.mask(text), _MESSAGE_BYTES)
    table = project.db.messages
    table.put(Message(line=session.line, session=session.id, time=session.seen, text=text))
    if session.line:
        table.keep_newest(session.line, _MOST_KEPT)
    else:
        table.keep_first_and_newest(session.id, _MOST_KEPT)


def set_earlier_aside(project: Project, session: Session) -> None:
    """At a handoff. A session in which nobody said anything new passes on what it was given, as every hop does."""
    table = project.db.messages
    own = table.of_session(session.line, session.id)
    if all(size(message.text) <= _MERE_ASSENT for message in own):
        return
    last_handoff = _handoff_before(project, session)
    for message in table.on_line(session.line):
        was_handed_off = message.session != session.id and message.time < last_handoff
        if was_handed_off and not message.is_earlier:
            message.is_earlier = True
            table.put(message)


def _handoff_before(project: Project, session: Session) -> float:
    """Words that came after it, in a session that was cleared or quit, have been through no handoff yet."""
    for version in project.db.versions.newest_first_on(session.line):
        if version.session and version.time < session.started:
            return version.time
    return 0
