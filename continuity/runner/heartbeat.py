"""A runner's signs of life while it is busy with a hop."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from continuity.ops.automations import lifecycle
from continuity.ops.automations.launchers.common import HEARTBEAT
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.store.rows import Phase


def beat(project: Project, started: Automation) -> bool:
    """Keeps the hop's lease alive, and says whether the hop is still wanted."""
    if project.db.is_gone():
        return False
    with suppress(sqlite3.OperationalError):  # a full disk or a busy database ends nothing
        hop = project.db.automations.get(started.id) or started
        if hop.status != "running":
            return False
        now = clock.moment()
        if clock.elapsed(hop.pulse, now) >= HEARTBEAT:
            with lifecycle.changing(project, hop) as current:
                current.pulse = now
                leases.keep_alive(project, hop.id)
    return True


def enter_phase(project: Project, hop: Automation, phase: Phase) -> Automation:
    with lifecycle.changing(project, hop) as current:
        current.phase = phase
    return current
