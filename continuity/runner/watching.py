"""Keeping a running hop's lease alive, and ending the hop when it must end."""

from __future__ import annotations

import sqlite3
import subprocess
import time
from contextlib import suppress

from continuity.durations import show_duration
from continuity.ops.automations import launchers, lifecycle
from continuity.ops.automations.launchers.common import HEARTBEAT, Launched
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.store import logs
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import clock, process, process_tree

_PAUSE = 0.5
_MOST_CHILDREN = 100
_CHECK_IN = 60


def until_over(project: Project, started: Automation, launched: Launched) -> None:
    """If the hop did not end by itself, its `cause` says why."""
    roots = list(filter(None, [launched.process]))
    children = list(started.children)
    cause = ""
    while not cause and _runs_on(launched):
        logs.bound(project.store.log_path(started.id))
        # A killed host leaves its tools' processes behind, and by then nothing says whose they were.
        children = _family(roots, children)
        if project.db.is_gone():  # and with it the hop's lease and limits
            process_tree.end([*roots, *children])
            return
        # A full disk or a busy database must not leave a paid session with nobody to end it.
        with suppress(sqlite3.OperationalError):
            hop = project.db.automations.get(started.id) or started
            if hop.outcome is not None and not hop.stopped:
                return  # its turn is over, and its window is now its user's
            cause = _cause_to_end(project, hop)
            beat(project, hop, children)
    cause = cause or _signal_that_ended(launched)
    # How a host ended is known only to the runner that started it.
    unknown_end = launched.child is None and launchers.of(started).HEADLESS
    if cause or unknown_end:
        process_tree.end([*roots, *children])
    if cause and not project.db.is_gone():
        with lifecycle.changing(project, started) as hop:
            hop.cause = cause


def beat(project: Project, hop: Automation, children: list[Json]) -> None:
    now = clock.moment()
    if children == list(hop.children) and clock.elapsed(hop.pulse, now) < HEARTBEAT:
        return
    with lifecycle.changing(project, hop) as current:
        current.children = tuple(children)
        current.pulse = now
        leases.keep_alive(project, hop.id)


def _runs_on(launched: Launched) -> bool:
    if launched.child:
        with suppress(subprocess.TimeoutExpired):
            launched.child.wait(_PAUSE)
        return launched.child.returncode is None
    if process.is_alive(launched.process):
        time.sleep(_PAUSE)
    return bool(process.is_alive(launched.process))


def _signal_that_ended(launched: Launched) -> str:
    if launched.child and launched.child.returncode < 0:
        return f"its host was killed by signal {-launched.child.returncode}"
    return ""


def _family(roots: list[Json], known: list[Json]) -> list[Json]:
    alive = filter(process.is_alive, [*known, *process_tree.descendants(roots)])
    by_pid = {child["pid"]: child for child in alive}
    return list(by_pid.values())[:_MOST_CHILDREN]


def _cause_to_end(project: Project, hop: Automation) -> str:
    if hop.status != "running":
        return f"it is {hop.status}"
    session = project.db.sessions.get(hop.session)
    if session and session.attended:
        return ""
    now = clock.moment()
    age = clock.elapsed(hop.began or now, now)
    grace = project.config.automation_grace
    if age > hop.timeout + grace:
        return f"it ran past automation.timeout ({show_duration(hop.timeout)})"
    if not launchers.of(hop).HEADLESS:
        return ""
    if session is None and age > max(grace, _CHECK_IN):
        return "it never checked in, so nothing was guarding it"
    if session and not session.in_turn and hop.sealed and clock.elapsed(session.pulse, now) > grace:
        return "its host stayed on after its turn"  # waiting for a dev server, say
    return ""
