"""Noticing that a session has edited a bundle, by whatever tool, and sealing what it edited.

Nothing is sealed in mid-turn: a host refuses to write a file that has changed since the agent read it.
"""

from __future__ import annotations

import os
import time

from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.store import files
from continuity.store.session import Session


def watch(project: Project, session: Session, line: str, *, afresh: bool = False) -> None:
    for path in {project.store.bundle_path(line), project.store.draft_path(line)}:
        if afresh or path not in session.watched:
            session.watch(path, line, files.signature(path))


def watch_unseen(project: Project, session: Session, line: str) -> None:
    """For an edit whose before-hook did not run: whatever the file now holds is new."""
    path = project.store.draft_path(line)
    if path not in session.watched:
        session.watch(path, line, "")


def look_afresh(project: Project, session: Session) -> None:
    for line in {line for line, _ in session.watched.values()}:
        watch(project, session, line, afresh=True)


def notice(project: Project, session: Session, aimed_at: tuple[str, ...] = ()) -> list[str]:
    """The lines whose bundles have been edited since the last look. `aimed_at`: those that a call set out to write."""
    found = []
    for path, (line, seen) in list(session.watched.items()):
        signature = files.signature(path)
        if signature == seen:
            continue
        session.watch(path, line, signature)
        if not signature:
            continue
        if line in aimed_at or not _is_as_sealed(project, line, path):
            session.edit_bundle(line, path)
            found.append(line)
        if not seen and line != session.line:
            session.create_line(line)
    return found


def _is_as_sealed(project: Project, line: str, path: str) -> bool:
    """Then the change was somebody's sealing, not this session's edit."""
    latest = project.db.versions.latest(line)
    if latest is None:
        return False
    sealed = latest.text.encode(errors="replace")
    if os.path.getsize(path) != len(sealed):
        return False
    with open(path, "rb") as file:
        return file.read() == sealed


def note_handoff(project: Project, session: Session) -> Session:
    """The bundle describes the tree as it is now, whenever it comes to be sealed."""
    content = project.content()
    with project.changing(session) as current:
        current.hand_off(content, time.time())
    return current


def seal_edited(project: Project, session: Session) -> dict[str, Refused]:
    """Returns the refusals, by line."""
    from continuity.ops.sealing.seal import Request, seal

    refusals = {}
    for line in session.edited:
        try:
            seal(project, Request(line=line, session=session, content=session.handoff))
        except Refused as error:
            refusals[line] = error
    with project.changing(session) as current:
        for line in session.edited:
            watch(project, current, line, afresh=True)
    return refusals


def seal_leftovers(project: Project, session: Session) -> None:
    """For a session that ended in mid-turn. An edit that is refused stays on disk, where `state` shows it."""
    if session.in_turn and session.wrote_this_turn:
        notice(project, session)
    if session.edited:
        seal_edited(project, session)
