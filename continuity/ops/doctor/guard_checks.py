"""Whether the guard can tell, on one host, how full a context is and how full it may get."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from continuity import hosts
from continuity.hosts import transcript
from continuity.ops.doctor.finding import Finding, fault, ok, warning
from continuity.ops.install import window_warning
from continuity.ops.install.layouts import Layout
from continuity.ops.project import Project
from continuity.ops.sessions import context_size
from continuity.store.paths import Store
from continuity.store.session import Session

_SESSIONS_LOOKED_AT = 5


def check(host: Layout, store: Store, sessions: list[Session]) -> Iterator[Finding]:
    """`sessions` are this host's, newest first."""
    yield from _usage(host, sessions)
    project = Project(store).for_reading()
    known = _knows_window(project, sessions)
    cause = window_warning.cause(host, project.config, known)
    if cause:
        yield warning("unknown_window", cause, window_warning.FIX)


def _knows_window(project: Project, sessions: list[Session]) -> bool | None:
    """Of the latest session that had a reply; None if there is none."""
    with suppress(sqlite3.Error):  # which the store's checks report
        for session in sessions:
            if session.size:
                return context_size.compaction_size(project, session) is not None
    return None


def _usage(host: Layout, sessions: list[Session]) -> Iterator[Finding]:
    """A session that has ended a turn has had a reply, and so has a size."""
    replied = [session for session in sessions if host.turn_end in session.fired]
    replied = replied[:_SESSIONS_LOOKED_AT]
    kept = [session.transcript for session in replied if transcript.size_of(session.transcript)]
    if kept and _has_usage(host, kept[0]):
        yield ok("usage", "The guard can read the context's size.")
    elif kept:
        fix = "If that session did get a reply: upgrade continuity, and have any proxy report token usage."
        message = f"The guard is blind: it finds no token usage in {kept[0]}."
        if any(_has_usage(host, path) for path in kept[1:]):
            yield warning("no_usage", message, fix)
        else:
            yield fault("no_usage", message, fix)
    elif replied and all(session.size is None for session in replied):
        fix = f"Start {host.title} without the option that keeps it from saving sessions."
        yield warning("no_transcript", "The guard is blind: recent sessions left no transcript.", fix)


def _has_usage(host: Layout, path: str) -> bool:
    try:
        return context_size.current(hosts.load(host.name), path) is not None
    except OSError:
        return False
