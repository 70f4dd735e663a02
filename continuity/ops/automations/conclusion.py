"""A hop's end: winding it up, storing the verdict, and registering what follows."""

from __future__ import annotations

import time

from continuity.hosts.values import Outcome
from continuity.ops.automations import chain, hops, lifecycle, reasons, status
from continuity.ops.lines.places import Places
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import bundle_edits, unsaved_work
from continuity.rules import brakes, verdict
from continuity.rules.verdict import Verdict
from continuity.store.rows import Automation
from continuity.system import process_tree


def wind_up(project: Project, hop: Automation) -> Automation:
    """Seals what a hop wrote and did not live to seal, and records what it changed."""
    session = project.db.sessions.get(hop.session)
    if session and session.automation == hop.id:
        here = project.in_tree(hop.tree)
        bundle_edits.seal_leftovers(here, session)
        unsaved_work.compare_with_baseline(here, session)
        unsaved_work.salvage(here, session)
    return hops.record_changes(project, hop)


def conclude(project: Project, hop: Automation, outcome: Outcome) -> Automation | None:
    """For the runner of a hop that has been wound up. Returns the successor, which this runner is to see through."""
    facts = status.facts(project, hop)
    facts.goes_on = hops.goes_on(project, hop.line, hop, project.db.sessions.get(hop.session))
    facts.may_retry = outcome.limited and hop.retries < brakes.MOST_RETRIES
    found = verdict.judge(facts)
    reason = reasons.explain(project, hop, found, outcome)
    successor, held_back = _sequel(project, hop, found)
    with project.db.transaction():
        leases.give_up(project, hop.id)
        if lifecycle.move(project, hop.id, found.status, reason, only_from=("running",)) is None:
            return None
        with lifecycle.changing(project, hop) as ended:
            ended.denied = outcome.denied
        if successor is None or project.db.automations.active_on(hop.line):
            return None
        successor.runner = ended.runner
        successor = chain.register(project, successor, held_back)
        session = project.db.sessions.get(hop.session)
        if session and session.automation == hop.id:  # so that typing into its window cancels the successor
            with project.changing(session) as current:
                current.register_successor(successor.id)
    return successor


def _sequel(project: Project, hop: Automation, found: Verdict) -> tuple[Automation | None, str]:
    if found.sequel == "successor":
        return hops.successor_of(project, hop)
    if found.sequel == "retry":
        again = chain.after(project, hop)
        again.due = time.time() + brakes.backoff(project.config, hop.retries)
        again.retries = hop.retries + 1
        return again, ""
    return None, ""


def reopen(project: Project, hop: Automation) -> Automation:
    """Gives a missed hop that had handed off a new runner, which concludes it. The caller holds a transaction."""
    with lifecycle.changing(project, hop) as current:
        current.tree = Places(project).surviving(current.tree)
        current.runner = None
        current.outcome = current.outcome or {}
    lifecycle.move(project, hop.id, "running")
    chain.ensure_runner(project, hop.id)
    return project.db.automations.get(hop.id) or hop


def settle(project: Project) -> None:
    """Stores the verdict on each automation that nothing is left to see through. It starts no hop."""
    for automation in filter(status.is_abandoned, project.db.automations.active()):
        if not automation.sealed:
            process_tree.end(list(automation.children))
        if automation.status == "running":
            wind_up(project, automation)
        with project.db.transaction():
            current = project.db.automations.get(automation.id)
            if current and status.is_abandoned(current):
                found = verdict.judge(status.facts(project, current))
                lifecycle.move(project, current.id, found.status, found.reason)
                leases.give_up(project, current.id)
