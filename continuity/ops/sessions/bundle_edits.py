"""Noticing that a session has edited a bundle, by whatever tool, and sealing what it edited.

Nothing is sealed in mid-turn: a host refuses to write a file that has changed since the agent read it.
"""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.store import files
from continuity.store.rows import Session


def watch(project: Project, session: Session, line: str, *, afresh: bool = False) -> None:
    for path in {project.store.bundle_path(line), project.store.draft_path(line)}:
        if afresh or path not in session.watched:
            session.watched[path] = [line, files.signature(path)]


def notice(project: Project, session: Session, aimed_at: tuple[str, ...] = ()) -> list[str]:
    """The lines whose bundles have been edited since the last look. `aimed_at`: those that a call set out to write."""
    found = []
    for path, (line, seen) in list(session.watched.items()):
        if (signature := files.signature(path)) == seen:
            continue
        session.watched[path] = [line, signature]
        if signature and (line in aimed_at or not _is_as_sealed(project, line, path)):
            session.edited[line] = path
            found.append(line)
        if signature and not seen and line != session.line and line not in session.created:
            session.created = (*session.created, line)
    return found


def _is_as_sealed(project: Project, line: str, path: str) -> bool:
    """Then the change was somebody's sealing, not this session's edit."""
    latest = project.db.versions.latest(line)
    if latest is None or os.path.getsize(path) != len(data := latest.text.encode(errors="replace")):
        return False
    with open(path, "rb") as file:
        return file.read() == data


def seal_edited(project: Project, session: Session) -> dict[str, Refused]:
    """Returns the refusals, by line."""
    from continuity.ops.sealing.seal import Request, seal
    from continuity.ops.sessions import binding

    refusals = {}
    for line in session.edited:
        try:
            if why := binding.forbidden(project, session, line):
                raise Refused("not_yours", why)
            seal(project, Request(line=line, session=session, content=session.handoff))
        except Refused as error:
            refusals[line] = error
    with project.db.transaction():
        if current := project.db.sessions.get(session.id):
            for line in session.edited:
                watch(project, current, line, afresh=True)
            project.db.sessions.put(current)
    return refusals


def seal_leftovers(project: Project, session: Session) -> None:
    """For a session that ended in mid-turn. An edit that is refused stays on disk, where `state` shows it."""
    if session.in_turn and session.wrote_this_turn:
        notice(project, session)
    if session.edited:
        seal_edited(project, session)
