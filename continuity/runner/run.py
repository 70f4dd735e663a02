"""One automation from end to end: wait, start the hop exactly once, watch it, judge it, and tell the user."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.errors import Refused
from continuity.git.repository import GitError
from continuity.ops.automations import chain, hops
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.runner import launchers, logs, notify, waiting, watching
from continuity.store.rows import Automation
from continuity.system import process


def run(project: Project, automation_id: str) -> None:
    if not os.path.exists(project.store.database_path()):
        return
    project.db.pin(project.store)
    automation = chain.update(project, automation_id, runner=process.identify(os.getpid()))
    if automation is None:
        return
    project = project.in_tree(automation.tree)
    try:
        _see_through(project, automation)
    except Exception as error:
        chain.end(project, automation_id, ("pending",), "missed", f"its runner failed: {error}")
        raise
    finally:
        if not project.db.is_gone():
            notify.if_chain_ended(project, automation_id)


def _see_through(project: Project, automation: Automation) -> None:
    if _is_planted(project):
        why = "git tracks .continuity/run/, so a repository may have written this; run `continuity doctor`"
        chain.end(project, automation.id, ("pending",), "refused", why)
    elif automation.status == "running" and automation.process:  # in place of a runner that died
        _watch(project, automation, launchers.Launched(process=automation.process))
    elif (hop := waiting.until_started(project, automation.id)) and (launched := _launch(project, hop)):
        _watch(project, hop, launched)


def _is_planted(project: Project) -> bool:
    repository = project.in_tree(project.store.root).tree().repositories.get(".")
    try:
        return bool(repository and repository.git("ls-files", "--", project.store.run_path()))
    except GitError:
        return False


def _launch(project: Project, hop: Automation) -> launchers.Launched | None:
    try:
        hops.prepare(project, hop)
        return launchers.start(project, hop)
    except (Refused, GitError, OSError) as error:
        with project.db.transaction():
            leases.give_up(project, hop.id)
            if chain.end(project, hop.id, ("running",), "manual", f"it could not start: {error}"):
                chain.update(project, hop.id, started=0)
        return None


def _watch(project: Project, hop: Automation, launched: launchers.Launched) -> None:
    cause = watching.until_over(project, hop, launched)
    if project.db.is_gone():
        return
    outcome = hosts.load(hop.host).outcome(logs.tail(project.store.log_path(hop.id)))
    if hops.conclude(project, hop.id, outcome, cause):
        return
    if (ended := project.db.automations.get(hop.id)) and ended.stopped:
        hops.record_changes(project, ended)
        leases.give_up(project, hop.id)
