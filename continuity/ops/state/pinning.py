"""What a session is reminded of when it has lost its way, and what is pinned after a compaction."""

from __future__ import annotations

from continuity.bundle.values import Bundle
from continuity.ops.lines import answers, in_force
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.state import last_check, users_words
from continuity.ops.state.sections import HOOK_BYTES, Section, fitted
from continuity.rules import asking, secrets
from continuity.rules.anchor import PIN_MARK, anchor
from continuity.store import lines
from continuity.store.rows import Message
from continuity.store.session import Session

_ROOM = HOOK_BYTES - 1500


def purpose(project: Project, session: Session) -> str:
    """What this session is for, from its own line or its own prompts, and from nothing else."""
    if not session.line:
        typed = project.db.messages.of_session("", session.id)
        return _of_requests(project, [*typed[:1], *typed[1:][-1:]])
    sealed, edited = _bundles(project, session.line)
    return _of_line(project, session, _orders(session, sealed, edited))


def pinned(project: Project, session: Session) -> str:
    if session.line:
        text = _of_line(project, session, _all_of_line(project, session))
    else:
        typed = project.db.messages.of_session("", session.id)
        text = _of_requests(project, [*typed[:1], *_lasting(typed[1:])])
    if not text:
        return ""
    return f"{PIN_MARK}\n{text}"


def _lasting(typed: list[Message]) -> list[Message]:
    """A side question has had its answer, and would be taken for the task."""
    return [message for message in typed if not asking.is_side_question(message.text)]


def _of_requests(project: Project, typed: list[Message]) -> str:
    if not typed:
        return ""
    first = Section(key="first_request", text=typed[0].text, is_users=True)
    return fitted(project, "", [first, users_words.section_of_messages(project, "later_requests", typed[1:])], None)


def _of_line(project: Project, session: Session, sections: list[Section]) -> str:
    if not sections:
        return ""
    path = project.store.draft_path(session.line)
    introduction = phrase(project, "line_purpose", line=session.line, path=path, anchor=anchor(session.line))
    return f"{introduction}\n\n{fitted(project, session.line, sections, _ROOM)}"


def _bundles(project: Project, line: str) -> tuple[Bundle | None, Bundle | None]:
    """As sealed, and as edited."""
    edited = in_force.load(project, line).bundle
    if edited and lines.is_sealed(edited):
        return edited, edited
    earlier = in_force.last_sealed(project, line, in_force.committed(project, line))
    if earlier is None:
        return edited, edited
    return earlier.bundle, edited or earlier.bundle


def _orders(session: Session, sealed: Bundle | None, edited: Bundle | None) -> list[Section]:
    """An unsealed edit may be just the drift that pinning is there to stop, so the goal is the sealed one."""
    if sealed is None or edited is None:
        return []
    constraints = edited.constraints or sealed.constraints
    if session.is_unattended:  # it may not weaken them
        constraints = sealed.constraints or edited.constraints
    texts = {"goal": sealed.goal, "constraints": constraints, "first_step": "".join(edited.next[:1])}
    return [Section(key=key, text=secrets.mask(text)) for key, text in texts.items()]


def _all_of_line(project: Project, session: Session) -> list[Section]:
    from continuity.ops.sealing.footprints import Footprints
    from continuity.ops.state import uncommitted

    line = session.line
    sealed, edited = _bundles(project, line)
    if sealed is None:
        return []
    redactor = Redactor(project)
    given = answers.standing(project, line, sealed.decisions)
    typed = _lasting(users_words.messages(project, line, redactor))
    return [
        *_orders(session, sealed, edited),
        users_words.section_of_answers(project, users_words.redacted(given, redactor)),
        last_check.section(project, line),
        users_words.section_of_messages(project, "messages", typed),
        Section(key="uncommitted", text=uncommitted.describe(project, project.tree(), line, Footprints(project))),
    ]
