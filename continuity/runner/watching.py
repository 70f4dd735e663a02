"""Keeping a running hop's lease alive, and ending the hop when it must end."""

from __future__ import annotations

import sqlite3
import subprocess
import time
from contextlib import suppress

from continuity.durations import show_duration
from continuity.ops.automations import chain
from continuity.ops.automations.status import HEARTBEAT
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.runner import logs
from continuity.runner.launchers import Launched
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import clock, process, process_tree
from continuity.system.clock import elapsed

_PAUSE = 0.5
_MOST_CHILDREN = 100


def until_over(project: Project, started: Automation, launched: Launched) -> str:
    """Returns why the hop was ended, if it did not end by itself."""
    roots = list(filter(None, [launched.process]))
    hop_id, children, beat, cause = started.id, list(started.children), 0.0, ""
    while not cause and _runs_on(launched):
        logs.bound(project.store.log_path(hop_id))
        # A killed host leaves its tools' processes behind, and by then nothing says whose they were.
        known, children = children, _family(roots, children)
        if project.db.is_gone():  # and with it the hop's lease and limits
            cause = "its record is gone"
            break
        # A full disk or a busy database must not leave a paid session with nobody to end it.
        with suppress(sqlite3.OperationalError):
            hop = project.db.automations.get(hop_id)
            if hop and hop.status != "running" and not (hop.launcher == "headless" or hop.stopped):
                return ""  # judged at its turn's end; the window is now its user's
            cause = _cause_to_end(project, hop) if hop else "its record is gone"
            if cause and hop and hop.status == "running":  # the host's last hook may give the verdict before we do
                chain.update(project, hop_id, cause=cause)
            if children != known or time.monotonic() > beat:
                with project.db.transaction():
                    chain.update(project, hop_id, children=children, pulse=clock.moment())
                    leases.amend(project, hop_id)
                beat = time.monotonic() + HEARTBEAT
    code = launched.child.returncode if launched.child else None
    # How a host ended is known only to the runner that started it.
    if cause or (code < 0 if code is not None else started.launcher == "headless"):
        process_tree.end([*roots, *children])
    return cause or (f"its host was killed by signal {-code}" if code and code < 0 else "")


def _runs_on(launched: Launched) -> bool:
    if launched.child is None:
        time.sleep(_PAUSE)
        return bool(process.is_alive(launched.process))
    with suppress(subprocess.TimeoutExpired):
        launched.child.wait(_PAUSE)
    return launched.child.returncode is None


def _family(roots: list[Json], known: list[Json]) -> list[Json]:
    found = {child["pid"]: child for child in (*known, *process_tree.descendants(roots)) if process.is_alive(child)}
    return list(found.values())[:_MOST_CHILDREN]


def _cause_to_end(project: Project, hop: Automation) -> str:
    if hop.status != "running":
        return f"it is {hop.status}"
    session, now = project.db.sessions.get(hop.session), clock.moment()
    if session and session.attended:
        return ""
    age, grace = elapsed(hop.began or now, now), project.config.automation_grace
    if age > hop.timeout + grace:
        return f"it ran past automation.timeout ({show_duration(hop.timeout)})"
    if hop.launcher != "headless":
        return ""
    if session is None and age > max(grace, 60):
        return "it never checked in, so nothing was guarding it"
    if session and not session.in_turn and hop.sealed and elapsed(session.pulse, now) > grace:
        return "its host stayed on after its turn"  # waiting for a dev server, say
    return ""
