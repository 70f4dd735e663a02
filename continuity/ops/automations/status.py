"""How an automation stands, which is not always what its record says: the runner may have died since."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.durations import show_duration
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import clock, process
from continuity.system.clock import elapsed
from continuity.text import quote

WAITING = ("pending", "delegated")
ACTIVE = (*WAITING, "running")
LONGEST_WAIT = 24 * 3600
HEARTBEAT = 10
NOT_SCHEDULED = "the model did not call the scheduler"
_CALL_WAIT = 600
_LISTED = 50


def is_abandoned(automation: Automation) -> bool:
    if automation.status not in ACTIVE:
        return False
    now = clock.moment()
    if automation.launcher in hosts.NAMES:  # the host's own scheduler runs it, so there is no runner
        if automation.began:
            return elapsed(automation.began, now) > 2 * automation.timeout
        return time.time() > automation.due + (LONGEST_WAIT if automation.status == "delegated" else _CALL_WAIT)
    alive = process.is_alive(automation.runner)
    if alive is None:
        alive = elapsed(automation.pulse, now) < 12 * HEARTBEAT
    return not (alive or process.is_alive(automation.process))


def standing(automation: Automation) -> Automation:
    if is_abandoned(automation):
        if automation.sealed and (automation.successor or not automation.until_done):
            automation.status, automation.reason = "finished", "it sealed a handoff"
        elif automation.status == "pending" and automation.call:
            automation.status, automation.reason = "manual", NOT_SCHEDULED
        elif automation.status == "delegated":
            automation.status, automation.reason = "missed", "the host's scheduler did not start it within a day"
        else:
            when = "while it ran" if automation.started else "before it started"
            automation.status, automation.reason = "missed", f"its runner died {when}"
    return automation


def recent(project: Project) -> list[Automation]:
    """Oldest first: the latest few, and whichever are still to end or need their user."""
    table = project.db.automations
    unsettled = [*table.active(), *table.missed_or_failed()]
    found = {row.id: row for row in unsettled if row.status in ACTIVE or not (row.dismissed or row.successor)}
    found |= {row.id: row for row in table.newest(_LISTED)}
    return sorted(map(standing, found.values()), key=lambda automation: automation.created)


def needs_attention(automation: Automation) -> bool:
    settled = automation.dismissed or automation.successor or automation.status in ("finished", "cancelled")
    return automation.status in ACTIVE or not settled


def start_command(project: Project, automation: Automation) -> str:
    """What a person types to start the session that we did not."""
    program = project.host_settings(automation.host)["command"]
    generate = f"continuity gen-prompt {quote(automation.line)}"
    return f'{quote(program)} "$({generate})"' if program else generate


def next_command(project: Project, automation: Automation) -> str:
    if automation.status in ACTIVE:
        return f"continuity auto cancel {automation.id}"
    if automation.successor:
        return f"continuity auto show {automation.successor}"
    if needs_attention(automation) and automation.status != "refused":
        return start_command(project, automation) if automation.status == "manual" else "continuity auto resume"
    return f"continuity state --line {quote(automation.line)}"


def headline(automation: Automation) -> str:
    now = time.time()
    if automation.status in WAITING and automation.due > now:
        detail = f", starts in {show_duration(automation.due - now)}"
    elif automation.status == "running":
        detail = f" for {show_duration(now - automation.started)}"
    else:
        detail = ""
    return f"{automation.status}{detail}" + (f": {automation.reason}" if automation.reason else "")


def as_json(automation: Automation) -> Json:
    keys = ("id", "line", "status", "reason", "host", "launcher", "until_done", "session", "previous", "successor")
    return {key: getattr(automation, key) for key in keys}


def withheld(project: Project, found: list[Automation]) -> list[Automation]:
    """As they stand and fit to show: a reason may quote a hop's words, and steps are a bundle's."""
    redactor = Redactor(project)
    for automation in map(standing, found):
        automation.reason = redactor.text(automation.line, automation.reason)
        automation.closed_steps = tuple(redactor.text(automation.line, step) for step in automation.closed_steps)
    return found
