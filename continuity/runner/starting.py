"""From a hop's lease to its host's first moment."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.git.command import GitError
from continuity.ops.automations import launchers, launching, lifecycle, runs
from continuity.ops.automations.launchers.common import Launched
from continuity.ops.install import add, guarded_hosts
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.runner import checking
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.store.rows import Status


def start(project: Project, hop: Automation) -> Launched | None:
    """None if it could not start."""
    try:
        _restore_hooks(project, hop)
        hop = checking.before(project, hop)
    except (Refused, GitError, OSError) as error:
        _end_unstarted(project, hop, "missed", f"it could not be prepared: {error}")
        return None
    try:
        command = launching.command(project, hop)
        launched = launchers.of(hop).start(project, hop, command, lambda identity: _record(project, hop, identity))
    except (Refused, OSError) as error:
        _end_unstarted(project, hop, "manual", f"it could not start: {error}")
        return None
    if launched.pane:
        with lifecycle.changing(project, hop) as current:
            current.pane = launched.pane
    return launched


def _restore_hooks(project: Project, hop: Automation) -> None:
    """A run begins with hooks, and `uninstall` cancels it. If they are gone, a hop's `git clean` has taken them."""
    if hop.run and hop.host not in guarded_hosts(project.store):
        add.install(hop.tree, [hop.host], add.Choices())


def _record(project: Project, hop: Automation, identity: Json | None) -> bool:
    with lifecycle.changing(project, hop) as current:
        current.process = identity
        current.began = clock.moment()
        current.phase = "working"
        current.awaits_commit = runs.commits(project, hop)
        leases.keep_alive(project, hop.id, identity)
    return current.status == "running"


def _end_unstarted(project: Project, hop: Automation, status: Status, reason: str) -> None:
    with project.db.transaction():
        leases.give_up(project, hop.id)
        lifecycle.move(project, hop.id, status, reason)
        with lifecycle.changing(project, hop) as current, runs.changing(project, hop) as run:
            current.started = 0  # nothing was spent
            run.hops -= 1
