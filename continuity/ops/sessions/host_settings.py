"""Working out where a session's host compacts. A hook loads this once for a session, and when that may have changed."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity import hosts
from continuity.hosts import compacting
from continuity.ops.project import Project
from continuity.store import files
from continuity.store.session import Session
from continuity.system import process, starter


def compaction_size(project: Project, session: Session, cwd: str) -> tuple[int, dict[str, str]]:
    """The size, and the signatures of the files whose change would move it."""
    began_in = os.environ.get(hosts.PROJECT_VARIABLES[session.host])
    situation = compacting.Situation(
        model=session.model,
        window=project.config.guard_window or session.window,
        folder=began_in or cwd,
        arguments=_hosts_arguments(session),
    )
    host = compacting.load(session.host)
    signatures = {path: files.signature(path) for path in host.live_files(situation)}
    return host.compacts_at(situation), signatures


def _hosts_arguments(session: Session) -> tuple[str, ...]:
    if session.pid and process.is_alive(session.process):
        with suppress(OSError):
            return tuple(starter.arguments(session.pid))
    return ()
