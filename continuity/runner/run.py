"""One automation from end to end: wait, start the hop exactly once, watch it, judge it, and tell the user."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.errors import Refused
from continuity.git.repository import GitError
from continuity.ops import automations, hops, leases
from continuity.ops.project import Project
from continuity.runner import launchers, logs, notify, waiting, watching
from continuity.store import process
from continuity.store.rows import Automation


def run(project: Project, automation_id: str) -> None:
    automation = automations.update(project, automation_id, runner=process.identify(os.getpid()))
    if automation is None:
        return
    project = project.in_tree(automation.tree)
    if _is_planted(project):
        why = "git tracks .continuity/run/, so a repository may have written this; run `continuity doctor`"
        automations.end(project, automation_id, ("pending",), "refused", why)
    elif hop := waiting.until_started(project, automation_id):
        _run_hop(project, hop)
    notify.if_chain_ended(project, automation_id)


def _is_planted(project: Project) -> bool:
    repository = project.in_tree(project.store.root).tree().repositories.get(".")
    try:
        return bool(repository and repository.git("ls-files", "--", project.store.run_path()))
    except GitError:
        return False


def _run_hop(project: Project, hop: Automation) -> None:
    try:
        hops.prepare(project, hop)
        launched = launchers.start(project, hop)
    except (Refused, GitError, OSError) as error:
        with project.db.transaction():
            leases.give_up(project, hop.id)
            if automations.end(project, hop.id, ("running",), "manual", f"it could not start: {error}"):
                automations.update(project, hop.id, started=0)
        return
    cause = watching.until_over(project, hop.id, launched)
    outcome = hosts.load(hop.host).outcome(logs.tail(logs.path(project.store, hop.id)))
    if not hops.conclude(project, hop.id, outcome, cause) and hop.launcher == "headless":
        leases.give_up(project, hop.id)
