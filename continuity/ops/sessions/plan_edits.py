"""Noticing who has edited the plan of a session's line. Only a session that has one loads this."""

from __future__ import annotations

from contextlib import suppress

from continuity.errors import Refused
from continuity.ops.plans import edits, ticks
from continuity.ops.plans import files as plan_files
from continuity.ops.project import Project
from continuity.plans.entries import Editor
from continuity.store import files
from continuity.store.session import Session


def catch_up(project: Project, session: Session) -> None:
    """Before it is shown its line. A hop's runner has seen to that."""
    if not (session.is_unattended_hop or session.line in session.edited):
        with suppress(Refused):  # `state` says what is wrong with it
            edits.follow(project, session.line)
    link = project.db.plans.get(session.line)
    if link:
        path = plan_files.path_of(project, link)
        session.watch_plan(path, files.signature(path))


def notice(project: Project, session: Session) -> bool:
    """After one of its calls. A tick is as good as an edit of the bundle; says whether it has made one."""
    line = session.line
    editor: Editor = "user"
    if session.is_unattended_hop:
        editor = "hop"
    signature = files.signature(session.plan)
    ends_a_step = edits.attribute(project, line, editor)
    session.watch_plan(session.plan, signature, is_broken=ends_a_step is None)
    if ends_a_step and line not in session.edited:
        session.edit_bundle(line, session.plan)
    elif not ends_a_step and session.edited.get(line) == session.plan:
        session.lose_edit(line)
    return bool(ends_a_step)


def notice_users(project: Project, session: Session) -> None:
    """It has changed while a hop ran no call."""
    with project.changing(session) as current:
        current.watch_plan(session.plan, files.signature(session.plan))
        edits.attribute(project, session.line, "user")


def mend(project: Project, session: Session | None) -> None:
    """If a hop has left the plan deleted or unreadable."""
    if session and session.is_unattended_hop and session.broke_plan:
        ticks.restore(project, session.line)
