"""A successor that its user starts."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.ops.automations.launchers import common
from continuity.ops.automations.launchers.common import Command, Launched
from continuity.ops.project import Project
from continuity.store.rows import Automation

NEEDS_RUNNER = False
HEADLESS = False
NOTICE = "manual_start"

screen = common.no_screen
is_abandoned = common.has_no_process


def check(project: Project, automation: Automation) -> None:
    raise Refused("manual", automation.reason)


def start(project: Project, hop: Automation, command: Command, on_start: common.OnStart) -> Launched:
    raise Refused("manual", "only its user starts it")
