"""What a user does with automations: add, find, cancel and resume."""

from __future__ import annotations

import time

from continuity.errors import Refused
from continuity.ops.automations import chain, conclusion, lifecycle, processes, runs, status
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.rules import verdict
from continuity.store import names
from continuity.store.rows import Automation
from continuity.system import process
from continuity.text import quote

_SHORTEST_ID = 4


def find_by_id_or_line(project: Project, given: str) -> Automation:
    """Of a line, its active automation, else its last hop, else the one that never started."""
    line = names.same(in_force.listed(project), given)
    if not line:
        return find(project, given)
    table = project.db.automations
    for automation in [*table.active_on(line), table.latest_started_on(line), *table.newest_on(line, 1)]:
        if automation:
            return automation
    raise Refused("unknown_automation", f"{line} has had no automation. `continuity run {quote(line)}` starts one.")


def find(project: Project, given: str) -> Automation:
    matches = project.db.automations.starting_with(given.lower())
    if len(matches) == 1 and len(given) >= _SHORTEST_ID:
        return matches[0]
    latest = status.recent(project)[-10:]
    choices = ", ".join(f"{item.id} ({item.line}, {item.status})" for item in latest) or "none"
    raise Refused("unknown_automation", f"No automation has the id {given!r}. The latest: {choices}.")


def cancel(project: Project, automation_id: str) -> list[Automation]:
    """Its whole chain, in one transaction, since a hop may be handing on. Running hops are then stopped."""
    chosen = []
    with project.documents_locked(), project.db.transaction():
        for link in filter(status.needs_attention, status.chain_of(project, automation_id)):
            moved = lifecycle.move(project, link.id, "cancelled", "cancelled by its user")
            with lifecycle.changing(project, link) as current:
                current.stopped = moved is not None
                current.dismissed = True
            if moved:
                current = conclusion.withdraw_claims(project, current)
            chosen.append(current)
    for link in chosen:
        if link.stopped:
            _stop(project, link)
    return chosen


def _stop(project: Project, hop: Automation) -> None:
    processes.end_hop(hop)
    # From a sandbox the host may be out of our reach. Then its runner does the rest.
    if process.is_alive(hop.process) is False or not process.is_alive(hop.runner):
        conclusion.clear_up(project, hop)


def cancel_all(project: Project, host: str = "") -> list[Automation]:
    """Until none is left: a hop may hand on while we are stopping another."""
    cancelled: list[Automation] = []
    while True:
        unsettled = filter(status.needs_attention, status.recent(project))
        chosen = [automation for automation in unsettled if host in ("", automation.host)]
        if not chosen:
            return cancelled
        for automation in chosen:
            cancelled += cancel(project, automation.id)


def resume(project: Project, line: str = "") -> list[Automation]:
    """Takes up those that were missed or failed, and that nothing has overtaken: on one line, or on all."""
    conclusion.settle(project)
    chosen = [automation for automation in status.recent(project) if line in ("", automation.line)]
    resumed = [_resume(project, old) for old in chosen if status.can_resume(old)]
    for automation in chosen:
        if automation.status == "pending" and automation.waits_for_reset:
            with lifecycle.changing(project, automation) as current:
                current.due = time.time()
                current.waits_for_reset = False
            resumed.append(current)
    return list(filter(None, resumed))


def _resume(project: Project, old: Automation) -> Automation | None:
    again = chain.after(project, old)
    again.due = time.time()
    again.repairs = old.repairs or old.status == "rejected"
    with project.db.transaction():
        current = project.db.automations.get(old.id)
        if current is None or not status.can_resume(current):
            return None
        if project.db.automations.active_on(old.line):
            chain.dismiss(project, current, "")
            return None
        with runs.changing(project, current) as run:
            run.stopping = False
        if verdict.resumption(current.status, sealed=current.sealed) == "conclude":
            return conclusion.reopen(project, current)
        return chain.register(project, again)
