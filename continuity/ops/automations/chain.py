"""Registering and cancelling automations."""

from __future__ import annotations

import os
import shutil
import time

from continuity import hosts
from continuity.durations import show_duration
from continuity.errors import Refused
from continuity.ops.automations import processes, status
from continuity.ops.automations.status import ACTIVE, WAITING
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.rules import brakes
from continuity.store import lines
from continuity.store.config import Config
from continuity.store.rows import Automation
from continuity.system import clock, process, process_tree
from continuity.text import counted, quote

_SHORTEST_ID = 4
_INHERITED = ("launcher", "model", "mode", "chosen", "until_done", "idle_hops")


def new(project: Project, line: str, host: str) -> Automation:
    now = time.time()
    return Automation(
        id=os.urandom(4).hex(),
        line=line,
        host=host,
        tree=project.store.tree,
        created=now,
        due=now + project.config.automation_delay,
        branches=project.tree().branches(),
        until_done=project.config.automation_until_done,
        pulse=clock.moment(),
    )


def like(project: Project, earlier: Automation) -> Automation:
    """The next of a chain, on the same terms."""
    automation = new(project.in_tree(earlier.tree), earlier.line, earlier.host)
    vars(automation).update({key: getattr(earlier, key) for key in _INHERITED})
    automation.previous, automation.predecessor = earlier.id, earlier.session or earlier.predecessor
    return automation


def program(project: Project, host: str) -> str:
    """Never one that is found by way of the working directory, which is the repository's to fill."""
    name = os.path.expanduser(project.host_settings(host)["command"])
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    found = shutil.which(name, path=os.pathsep.join(folders)) or ""
    if not os.path.isabs(found):
        raise Refused("no_host", f"`{name}` is not on PATH; set hosts.{host}.command in your own config.yaml")
    return found


def brake(project: Project, automation: Automation) -> str:
    line = lines.load(project.store, automation.line)
    today = project.db.automations.count_started(time.time() - 24 * 3600)
    if why := brakes.against_line(line) or brakes.against_chain(project.config, automation.idle_hops, today):
        return why
    latest = project.db.versions.latest(line.name)
    if not (line.bundle and latest and latest.digest == line.bundle.digest):
        command = f"continuity handoff {quote(line.name)}"
        return f"the bundle as it stands was not sealed on this machine; read it, then run `{command}`"
    return ""


def register(project: Project, automation: Automation, held_back: str = "") -> None:
    """Records it, as `refused` if a brake holds. Once that is committed, `set_off` starts its runner."""
    with project.db.transaction():
        cancel_waiting(project, automation.line, f"replaced by {automation.id}")
        for older in project.db.automations.unfinished_on(automation.line):
            if not (older.dismissed or older.status in ACTIVE):
                update(project, older.id, dismissed=True)
        if why := held_back or brake(project, automation):
            automation.status, automation.reason = "refused", why
        elif automation.launcher == "manual":
            automation.status = "manual"
        elif automation.launcher not in hosts.NAMES:
            try:
                program(project, automation.host)
                automation.runner = process.identify(os.getpid())
            except Refused as error:
                automation.status, automation.reason = "manual", error.message
        project.db.automations.put(automation)
        if automation.previous:
            update(project, automation.previous, successor=automation.id)


def set_off(project: Project, automation: Automation) -> Automation:
    """One that has ended already needs a runner only to tell its user so."""
    if automation.status in ACTIVE:
        needed = automation.status == "pending" and automation.launcher not in hosts.NAMES
    else:
        needed = bool(project.config.automation_notify) and not (automation.successor or automation.notified)
    if not needed:
        return automation
    try:
        runner = processes.start_runner(project.store, automation.id)
    except OSError as error:
        why = f"its runner could not start ({error.strerror})"
        return end(project, automation.id, ("pending",), "manual", why) or automation
    return update(project, automation.id, runner=runner) or automation


def replace_dead_runner(project: Project, automation_id: str) -> None:
    """A hop outlives its runner, but then nobody would end it on time, judge it or tell its user."""
    with project.db.transaction():
        hop = project.db.automations.get(automation_id)
        if not (hop and hop.status == "running" and hop.process and process.is_alive(hop.runner) is False):
            return
        update(project, hop.id, runner=processes.start_runner(project.store, hop.id))


def update(project: Project, automation_id: str, **fields: object) -> Automation | None:
    with project.db.transaction():
        if automation := project.db.automations.get(automation_id):
            vars(automation).update(fields)
            project.db.automations.put(automation)
    return automation


def end(project: Project, automation_id: str, allowed: tuple[str, ...], status: str, reason: str) -> Automation | None:
    """None unless it was in one of the `allowed` states, so that of several processes exactly one ends it."""
    with project.db.transaction():
        automation = project.db.automations.get(automation_id)
        if automation is None or automation.status not in allowed:
            return None
        return update(project, automation_id, status=status, reason=reason, ended=time.time())


def cancel_waiting(project: Project, line: str, reason: str) -> None:
    with project.db.transaction():
        for automation in project.db.automations.active_on(line):
            end(project, automation.id, WAITING, "cancelled", reason)


def cancel(project: Project, automation_id: str) -> list[Automation]:
    """It and whatever follows it, in one transaction, since a hop may be handing on. Running hops are then stopped."""
    chosen = []
    with project.db.transaction():
        while automation := project.db.automations.get(automation_id):
            automation_id = automation.successor
            if not status.needs_attention(status.standing(automation)):
                continue
            ended = end(project, automation.id, (*ACTIVE, "missed", "manual"), "cancelled", "cancelled by its user")
            chosen.append(update(project, automation.id, stopped=bool(ended), dismissed=True))
    return [_stop(project, automation) if automation.stopped else automation for automation in filter(None, chosen)]


def _stop(project: Project, cancelled: Automation) -> Automation:
    process_tree.end([*filter(None, [cancelled.process]), *cancelled.children])
    watched = process.is_alive(cancelled.runner)  # then its runner does the rest, if we cannot
    if process.is_alive(cancelled.process) is False or not watched:
        leases.give_up(project, cancelled.id)
    return cancelled if watched else set_off(project, cancelled)


def cancel_all(project: Project, host: str = "") -> list[Automation]:
    """Until none is left: a hop may hand on while we are stopping another."""
    cancelled: list[Automation] = []
    while chosen := [
        automation
        for automation in status.recent(project)
        if status.needs_attention(automation) and host in ("", automation.host)
    ]:
        cancelled += (hop for automation in chosen for hop in cancel(project, automation.id))
    return cancelled


def find(project: Project, given: str) -> Automation:
    matches = project.db.automations.starting_with(given.lower())
    if len(matches) == 1 and len(given) >= _SHORTEST_ID:
        return status.standing(matches[0])
    latest = status.recent(project)[-10:]
    choices = ", ".join(f"{item.id} ({item.line}, {item.status})" for item in latest) or "none"
    raise Refused("unknown_automation", f"No automation has the id {given!r}. The latest: {choices}.")


def limits(config: Config) -> str:
    return (
        f"Limits: {show_duration(config.automation_timeout)} and {counted(config.prompt_budget, 'tool call')} a hop "
        f"(unless its bundle sets a budget), {counted(config.automation_max_hops, 'hop')} in a row that close no step, "
        f"{counted(config.automation_max_per_day, 'hop')} a day."
    )
