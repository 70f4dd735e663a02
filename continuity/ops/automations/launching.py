"""What a hop's host is started with."""

from __future__ import annotations

from itertools import takewhile

from continuity import hosts
from continuity.errors import Refused
from continuity.hosts.values import Launch
from continuity.ops.automations import launchers, processes
from continuity.ops.automations.launchers.common import Command, program
from continuity.ops.messages import prompt
from continuity.ops.project import Project
from continuity.ops.sessions.binding import AUTOMATION_VARIABLE
from continuity.ops.sessions.caller import STORE_VARIABLE
from continuity.rules import brakes
from continuity.store.rows import Automation


def command(project: Project, hop: Automation) -> Command:
    at_top = Project(project.store, cwd=hop.tree)
    text = prompt.generate(at_top, hop.line, [hop.host], hop.id, checked=bool(hop.check_before))
    return Command(argv=_argv(project, hop), environment=environment(project, hop), prompt=text)


def environment(project: Project, hop: Automation) -> dict[str, str]:
    """Its check gets it too: that is code which a hop wrote, and may no more pass for a person."""
    own = {AUTOMATION_VARIABLE: hop.id, STORE_VARIABLE: project.store.root, "PWD": hop.tree}
    return processes.clean_environment() | own


def own_arguments(project: Project, hop: Automation) -> list[str]:
    if not launchers.of(hop).HEADLESS:
        return []
    return list(project.host_settings(hop.host)["args"])


def mode(project: Project, hop: Automation) -> str:
    """Its permission mode; empty if that is left to the host's own settings."""
    traits = hosts.load(hop.host).TRAITS
    own = own_arguments(project, hop)
    if own:
        named = (word.rpartition("=")[2] for word in own)
        return next((word for word in named if word in traits.edit_modes), "")
    if launchers.of(hop).HEADLESS:
        return brakes.headless_mode(traits, hop.mode, hop.chosen)
    return hop.mode


def _argv(project: Project, hop: Automation) -> list[str]:
    own = own_arguments(project, hop)
    launch = Launch(
        headless=launchers.of(hop).HEADLESS,
        allow=hop.check_command,
        max_cost_usd=hop.granted_usd,
    )
    if not own:
        launch.mode = _plain(mode(project, hop))
    if not any(word.partition("=")[0] in ("-m", "--model") for word in own):
        launch.model = _plain(hop.model)
    ours = hosts.load(hop.host).arguments(launch)
    subcommand = list(takewhile(lambda word: not word.startswith("-"), ours))
    return [program(project, hop.host), *subcommand, *own, *ours[len(subcommand) :]]


def _plain(value: str) -> str:
    """On Windows a host is a batch file, whose arguments `cmd` reads as code."""
    if not all(char.isalnum() or char in "-_.:/@[]+ " for char in value):
        raise Refused("bad_value", f"{value!r} is no model or permission mode; set them in hosts.<host>.args")
    return value
