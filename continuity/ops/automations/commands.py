"""What a user does with automations: add, find, cancel and resume."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.errors import Refused
from continuity.ops.automations import chain, conclusion, lifecycle, status
from continuity.ops.lines import places
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.rules import brakes, verdict
from continuity.store.rows import Automation
from continuity.system import process, process_tree
from continuity.text import quote

_SHORTEST_ID = 4


def add(project: Project, line: str, host: str, delay: float, until_done: bool) -> Automation:
    """For a user who asks for a hop, and so has chosen it."""
    conclusion.settle(project)
    automation = chain.new(places.project_of(project, line), line, host)
    automation.due = time.time() + delay
    automation.chosen = True
    automation.until_done = automation.until_done or until_done
    automation.launcher = brakes.launcher(
        project.config.automation_launcher,
        hosts.load(host).TRAITS,
        attended=False,
        in_tmux=False,
        chosen=True,
        may_edit=True,
    )
    with project.db.transaction():
        for other in project.db.automations.active_on(line):
            fix = f"To replace it, run `continuity auto cancel {other.id}`."
            raise Refused("already_registered", f"{line} has a {other.status} automation. {fix}")
        return chain.register(project, automation)


def default_host(project: Project, line: str, installed: list[str]) -> str:
    """The host that last worked on the line, or the only one with hooks."""
    last = project.db.sessions.latest_on(line)
    if last:
        return last.host
    if len(installed) == 1:
        return installed[0]
    fix = "continuity install"
    if installed:
        fix = f"continuity auto add {quote(line)} --host HOST"
    raise Refused("which_host", f"Hooks are installed for: {', '.join(installed) or 'no host'}. Run `{fix}`.")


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
    with project.db.transaction():
        for link in filter(status.needs_attention, status.chain_of(project, automation_id)):
            moved = lifecycle.move(project, link.id, "cancelled", "cancelled by its user")
            with lifecycle.changing(project, link) as current:
                current.stopped = moved is not None
                current.dismissed = True
            chosen.append(current)
    for link in chosen:
        if link.stopped:
            _stop(project, link)
    return chosen


def _stop(project: Project, hop: Automation) -> None:
    process_tree.end([*filter(None, [hop.process]), *hop.children])
    # From a sandbox the host may be out of our reach. Then its runner does the rest.
    if process.is_alive(hop.process) is False or not process.is_alive(hop.runner):
        leases.give_up(project, hop.id)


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


def resume(project: Project) -> list[Automation]:
    """Takes up those that were missed or failed, and that nothing has overtaken."""
    conclusion.settle(project)
    resumed = (_resume(project, old) for old in status.recent(project) if status.can_resume(old))
    return list(filter(None, resumed))


def _resume(project: Project, old: Automation) -> Automation | None:
    again = chain.after(project, old)
    again.due = time.time()
    with project.db.transaction():
        current = project.db.automations.get(old.id)
        if current is None or not status.can_resume(current):
            return None
        if project.db.automations.active_on(old.line):
            chain.dismiss(project, current, "")
            return None
        if verdict.resumption(current.status, sealed=current.sealed) == "conclude":
            return conclusion.reopen(project, current)
        return chain.register(project, again)
