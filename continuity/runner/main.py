"""Each automation of a chain from end to end: wait, start the hop exactly once, watch it, conclude it, notify."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.hosts.values import Outcome
from continuity.ops.automations import conclusion, hops, lifecycle
from continuity.ops.automations.launchers.common import Launched
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.runner import notify, starting, waiting, watching
from continuity.store import logs
from continuity.store.rows import Automation


def run(project: Project, automation_id: str) -> None:
    """One process serves the whole chain, which so keeps the environment that it began with."""
    if not os.path.exists(project.store.database_path()):
        return
    project.db.pin(project.store)
    with project.db.transaction():  # which waits for that of whoever started us
        automation = project.db.automations.get(automation_id)
    while automation and _is_ours(automation):
        automation = _serve(project.in_tree(automation.tree), automation)


def _is_ours(automation: Automation) -> bool:
    """Another runner may have been started for it since. On Windows the one on record is our launcher."""
    return automation.runner is not None and automation.runner["pid"] in (os.getpid(), os.getppid())


def _serve(project: Project, automation: Automation) -> Automation | None:
    """Returns its successor."""
    try:
        return _see_through(project, automation)
    except Exception as error:
        lifecycle.move(project, automation.id, "missed", f"its runner failed: {error}", only_from=("pending",))
        raise
    finally:
        if not project.db.is_gone():
            notify.if_chain_ended(project, automation.id)


def _see_through(project: Project, automation: Automation) -> Automation | None:
    if automation.status == "running":  # in place of a runner that died
        return _finish(project, automation, Launched(process=automation.process))
    hop = waiting.until_started(project, automation.id)
    if hop is None:
        return None
    launched = starting.start(project, hop)
    if launched is None:
        return None
    return _finish(project, hop, launched)


def _finish(project: Project, started: Automation, launched: Launched) -> Automation | None:
    watching.until_over(project, started, launched)
    if project.db.is_gone():
        return None
    hop = project.db.automations.get(started.id)
    if hop is None:
        return None
    if hop.status != "running":  # it was cancelled
        hops.record_changes(project, hop)
        leases.give_up(project, hop.id)
        return None
    hop = conclusion.wind_up(project, hop)
    return conclusion.conclude(project, hop, _outcome(project, hop))


def _outcome(project: Project, hop: Automation) -> Outcome:
    if hop.outcome is not None:
        return Outcome(**hop.outcome)
    return hosts.load(hop.host).outcome(logs.tail(project.store.log_path(hop.id)))
