"""What a session has changed on its line that no handoff covers yet."""

from __future__ import annotations

import os
import time

from continuity.ops.project import Project
from continuity.store import files
from continuity.store.paths import relative
from continuity.store.rows import Lease, Mark
from continuity.store.session import MOST_FILES, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.ops.sessions.own_work import Changes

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
        _add_files(mark, paths)
        project.db.marks.put(mark)


def _add_files(mark: Mark, paths: list[str]) -> None:
    if paths:
        mark.changed = True
        mark.files = tuple(dict.fromkeys((*mark.files, *paths)))[-MOST_FILES:]


def needs_baseline(project: Project, session: Session) -> bool:
    """Most shell commands that count as writes, such as a test run, change nothing; only the tree can tell."""
    mark = _mark(project, session)
    return bool(session.line) and not (mark.changed or mark.baseline)


def take_baseline(project: Project, session: Session) -> None:
    from continuity.ops.sessions import own_work

    baseline = own_work.look(project)
    with project.db.transaction():
        mark = _mark(project, session)
        if not baseline:
            mark.changed = True
        elif not mark.baseline:
            mark.baseline = baseline
        project.db.marks.put(mark)


def compare_with_baseline(project: Project, session: Session) -> None:
    mark = _mark(project, session)
    if mark.changed or not mark.baseline:
        return
    moved = _moved(project, mark)
    with project.db.transaction():
        mark = _mark(project, session)
        if mark.baseline:
            _settle(mark, moved)
            project.db.marks.put(mark)
    if moved:
        _pass_over(project, session, moved.restless)


def _pass_over(project: Project, session: Session, paths: list[str]) -> Session:
    """From now on they are not its work, even if they next move during a call."""
    if paths:
        with project.changing(session) as session:
            session.make_by_products(paths)
    return session


def _moved(project: Project, mark: Mark) -> Changes | None:
    from continuity.ops.sessions import own_work

    session = project.db.sessions.get(mark.session)
    if session is None:
        return None
    return own_work.since(project.in_tree(mark.tree), session, mark.baseline)


def _settle(mark: Mark, moved: Changes | None) -> None:
    mark.baseline = ""
    if moved is None:
        mark.changed = True
    else:
        _add_files(mark, moved.own)


def since_handoff(project: Project, session: Session) -> list[str]:
    """The files that make its handoff outdated."""
    from continuity.ops.sessions import own_work

    moved = own_work.since(project, session, session.handoff)
    if moved is None:  # where git cannot say, now or then, the edit tools are all that we know of
        if session.edited_at > session.handoff_at:
            return list(session.files[-1:])
        return []
    session = _pass_over(project, session, moved.restless + own_work.by_products(project, session, moved.own))
    plan = relative(session.plan, project.store.tree)  # sealing itself ticks it
    return [path for path in own_work.without(moved.own, session) if path != plan]


def abandoned(project: Project, held: list[Lease]) -> list[Mark]:
    """The marks of sessions that are not in the middle of that work, killed ones included."""
    at_work = {lease.session for lease in held}
    marks = [mark for mark in project.db.marks.all() if mark.session not in at_work]
    for mark in marks:
        if mark.baseline and not mark.changed:
            _settle(mark, _moved(project, mark))
    return [mark for mark in marks if mark.changed or mark.full]


def salvage(project: Project, session: Session, *, full: bool = False) -> None:
    """Keeps what we know of a session that leaves without a handoff."""
    with project.db.transaction():
        mark = _mark(project, session)
        if not (session.line and (full or mark.changed)):
            return
        name = "".join(filter(str.isalnum, session.id))[:32]
        mark.full = mark.full or full
        mark.salvage = project.store.run_path("salvage", f"{session.line}-{name}.md")
        project.db.marks.put(mark)
    rows = [f"# {session.host} session {session.id} left no handoff", "", f"Transcript: {session.transcript}", ""]
    rows += ["## Files written", *(f"- {path}" for path in mark.files), "", "## Last message", session.last_message]
    from continuity.rules import secrets

    files.write_text(mark.salvage, secrets.mask("\n".join(rows)) + "\n")
    files.keep_newest(os.path.dirname(mark.salvage), _SALVAGES_KEPT)
