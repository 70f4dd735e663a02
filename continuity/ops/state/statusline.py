"""Line, tier and lock, for a host's status line. It changes nothing."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import context_size
from continuity.rules import tiers
from continuity.store import paths
from continuity.store.session import Session
from continuity.structs import Json, Struct
from continuity.text import one_line
from continuity.untrusted import count, mapping, text

_TIERS = ("", "tier 1", "tier 2: finish the step", "tier 3: hand off")
_PATIENCE = 0.3
_NAME_COLUMNS = 24


class Status(Struct):
    store: str = ""
    line: str = ""
    size: int | None = None
    handoff_at: int | None = None
    share: int | None = None  # percent of the way to the handoff, 100 at most
    tier: int = 0
    lock: str = ""  # the line that holds this tree or this line
    lock_is_own: bool = False
    trouble: bool = False

    def as_json(self) -> Json:
        return {key: getattr(self, key) for key in Status.__annotations__}

    def as_text(self) -> str:
        if self.trouble or not self.store:
            return "continuity: run `continuity doctor`" if self.trouble else ""
        lock = "held" if self.lock_is_own else f"held by {one_line(self.lock, _NAME_COLUMNS)}" if self.lock else "free"
        fill = "" if self.share is None else f"{self.share}% to handoff"
        parts = (one_line(self.line, _NAME_COLUMNS) or "no line", fill, _TIERS[self.tier], f"lock {lock}")
        return " | ".join(filter(None, parts))


def read(data: bytes) -> Status:
    payload: Json = {}
    with suppress(ValueError, RecursionError):
        payload = mapping(json.loads(data))
    try:
        return _status(payload)
    except Exception:  # a host would show a traceback, or nothing, in the user's status line
        return Status(trouble=True)


def _status(payload: Json) -> Status:
    folders = (text(mapping(payload.get("workspace")).get("project_dir")), text(payload.get("cwd")), os.curdir)
    store = next(filter(None, map(paths.find, filter(os.path.isdir, folders))), None)
    if store is None:
        return Status()
    project = Project(store, patience=_PATIENCE).for_reading()
    session = project.db.sessions.get(text(payload.get("session_id")))
    status = Status(store=store.dir, line=session.line if session else "")
    for lease in leases.live(project):
        if lease.tree == (session.tree if session else store.tree) or (not status.lock and lease.line == status.line):
            status.lock, status.lock_is_own = lease.line, bool(session and lease.session == session.id)
    if session:
        _measure(status, project, session, payload)
    return status


def _measure(status: Status, project: Project, session: Session, payload: Json) -> None:
    """As the guard would at its next hook; the session is not saved."""
    session.transcript = text(payload.get("transcript_path")) or session.transcript
    session.window = count(mapping(payload.get("context_window")).get("context_window_size")) or session.window
    context_size.measure(session)
    status.size, status.handoff_at = session.size, context_size.handoff_point(project, session)
    status.tier = tiers.tier(status.size, status.handoff_at)
    status.share = None if status.size is None else min(100, status.size * 100 // max(1, status.handoff_at))
