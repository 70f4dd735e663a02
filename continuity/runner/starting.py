"""A hop's command line, prompt and environment, handed to its launcher."""

from __future__ import annotations

from itertools import takewhile

from continuity import hosts
from continuity.errors import Refused
from continuity.git.repository import GitError
from continuity.hosts.values import Launch
from continuity.ops.automations import hops, launchers, lifecycle, processes
from continuity.ops.automations.launchers.common import Command, Launched, program
from continuity.ops.lock import leases
from continuity.ops.messages import prompt
from continuity.ops.project import Project
from continuity.ops.sessions.binding import AUTOMATION_VARIABLE
from continuity.ops.sessions.caller import STORE_VARIABLE
from continuity.rules import brakes
from continuity.store.rows import Automation
from continuity.structs import Json


def start(project: Project, hop: Automation) -> Launched | None:
    """None if it could not start, which leaves it to its user."""

    def record(identity: Json | None) -> bool:
        with lifecycle.changing(project, hop) as current:
            current.process = identity
            leases.keep_alive(project, hop.id, identity)
        return current.status == "running"

    try:
        hops.prepare(project, hop)
        return launchers.of(hop).start(project, hop, _command(project, hop), record)
    except (Refused, GitError, OSError) as error:
        _leave_to_user(project, hop, f"it could not start: {error}")
        return None


def _leave_to_user(project: Project, hop: Automation, reason: str) -> None:
    with project.db.transaction():
        leases.give_up(project, hop.id)
        lifecycle.move(project, hop.id, "manual", reason)
        with lifecycle.changing(project, hop) as current:
            current.started = 0  # nothing was spent


def _command(project: Project, hop: Automation) -> Command:
    at_top = Project(project.store, cwd=hop.tree)
    own = {AUTOMATION_VARIABLE: hop.id, STORE_VARIABLE: project.store.root, "PWD": hop.tree}
    return Command(
        argv=_argv(project, hop),
        environment=processes.clean_environment() | own,
        prompt=prompt.generate(at_top, hop.line, [hop.host], hop.id),
    )


def _argv(project: Project, hop: Automation) -> list[str]:
    host = hosts.load(hop.host)
    launch = Launch(headless=launchers.of(hop).HEADLESS, model=_plain(hop.model), mode=_plain(hop.mode))
    own: list[str] = []
    if launch.headless:
        own = project.host_settings(hop.host)["args"]
        launch.mode = brakes.headless_mode(host.TRAITS, launch.mode, hop.chosen)
    if own:
        launch.mode = ""
    if any(word.partition("=")[0] in ("-m", "--model") for word in own):
        launch.model = ""
    ours = host.arguments(launch)
    subcommand = list(takewhile(lambda word: not word.startswith("-"), ours))
    return [program(project, hop.host), *subcommand, *own, *ours[len(subcommand) :]]


def _plain(value: str) -> str:
    """On Windows a host is a batch file, whose arguments `cmd` reads as code."""
    if not all(char.isalnum() or char in "-_.:/@[]+ " for char in value):
        raise Refused("bad_value", f"{value!r} is no model or permission mode; set them in hosts.<host>.args")
    return value
