"""What a session has changed on its line that no handoff covers yet."""

from __future__ import annotations

import os
import time

from continuity.ops.project import Project
from continuity.store import files
from continuity.store.rows import Lease, Mark
from continuity.store.session import MOST_FILES, Session

_SALVAGES_KEPT = 50


def _mark(project: Project, session: Session) -> Mark:
    fresh = Mark(line=session.line, session=session.id, tree=project.store.tree)
    return project.db.marks.get(session.line, session.id) or fresh


def has_changes(project: Project, session: Session) -> bool:
    return _mark(project, session).changed


def edited(project: Project, session: Session, paths: list[str]) -> None:
    session.edit_files(paths, time.time())
    if session.line and paths:
        mark = _mark(project, session)
        mark.changed, mark.files = True, tuple(dict.fromkeys((*mark.files, *paths)))[-MOST_FILES:]
        project.db.marks.put(mark)


def needs_baseline(project: Project, session: Session) -> bool:
    """Most shell commands that count as writes, such as a test run, change nothing; only the tree can tell."""
    mark = _mark(project, session)
    return bool(session.line) and not (mark.changed or mark.baseline)


def take_baseline(project: Project, session: Session) -> None:
    content = project.content()
    with project.db.transaction():
        mark = _mark(project, session)
        mark.baseline, mark.changed = mark.baseline or content, mark.changed or not content
        project.db.marks.put(mark)


def compare_with_baseline(project: Project, session: Session) -> None:
    mark = _mark(project, session)
    if mark.changed or not mark.baseline:
        return
    changed = _has_moved(project, mark)
    with project.db.transaction():
        if (mark := _mark(project, session)).baseline:
            mark.changed, mark.baseline = mark.changed or changed, ""
            project.db.marks.put(mark)


def has_moved_since_handoff(project: Project, session: Session) -> bool:
    content = session.handoff and project.content()
    if content:
        return content != session.handoff
    # Where git cannot say, now or then, the edit tools are all that we know of.
    return session.edited_at > session.handoff_at


def _has_moved(project: Project, mark: Mark) -> bool:
    return project.in_tree(mark.tree).content() != mark.baseline


def abandoned(project: Project, held: list[Lease]) -> list[Mark]:
    """The marks of sessions that are not in the middle of that work, killed ones included."""
    marks = [mark for mark in project.db.marks.all() if all(lease.session != mark.session for lease in held)]
    for mark in marks:
        mark.changed = mark.changed or (bool(mark.baseline) and _has_moved(project, mark))
    return [mark for mark in marks if mark.changed or mark.full]


def salvage(project: Project, session: Session, *, full: bool = False) -> None:
    """Keeps what we know of a session that leaves without a handoff."""
    with project.db.transaction():
        mark = _mark(project, session)
        if not (session.line and (full or mark.changed)):
            return
        name = "".join(filter(str.isalnum, session.id))[:32]
        mark.full, mark.salvage = mark.full or full, project.store.run_path("salvage", f"{session.line}-{name}.md")
        project.db.marks.put(mark)
    rows = [f"# {session.host} session {session.id} left no handoff", "", f"Transcript: {session.transcript}", ""]
    rows += ["## Files written", *(f"- {path}" for path in mark.files), "", "## Last message", session.last_message]
    from continuity.rules import secrets

    files.write_text(mark.salvage, secrets.mask("\n".join(rows)) + "\n")
    files.keep_newest(os.path.dirname(mark.salvage), _SALVAGES_KEPT)
