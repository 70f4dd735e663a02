"""What the launchers share."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.structs import Json, Struct
from continuity.system import clock, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from subprocess import Popen

    OnStart = Callable[[Json | None], bool]

HEARTBEAT = 10
LONGEST_WAIT = 24 * 3600


class Command(Struct):
    argv: list[str]
    folder: str
    environment: dict[str, str]
    prompt: str


class Launched(Struct):
    process: Json | None
    child: Popen[bytes] | None = None
    pane: str = ""


def program(project: Project, host: str) -> str:
    from continuity.system import programs

    name: str = os.path.expanduser(project.host_settings(host)["command"])
    found = programs.find(name)
    if not found:
        raise Refused("no_host", f"`{name}` is not on PATH; set hosts.{host}.command in your own config.yaml")
    return found


def check_program(project: Project, automation: Automation) -> None:
    program(project, automation.host)


def no_screen(launched: Launched) -> str:
    return ""


def has_no_process(automation: Automation) -> bool:
    """Neither its runner nor its host is alive. A runner that cannot be seen from here is judged by its heartbeat."""
    alive = process.is_alive(automation.runner)
    if alive is None:
        alive = clock.elapsed(automation.pulse, clock.moment()) < 12 * HEARTBEAT
    return not (alive or process.is_alive(automation.process))
