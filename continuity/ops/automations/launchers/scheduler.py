"""A hop that the host's own scheduler starts. Only the model can call that: `hook/scheduler.py` gives it the call."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.errors import Refused
from continuity.ops.automations.launchers import common
from continuity.ops.automations.launchers.common import Command, Launched
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.system import clock

NEEDS_RUNNER = False
HEADLESS = False
NOTICE = "scheduled"
_CALL_WAIT = 600

screen = common.no_screen


def check(project: Project, automation: Automation) -> None:
    if not automation.call:
        raise _only_from_a_session(automation)


def start(project: Project, hop: Automation, command: Command, on_start: common.OnStart) -> Launched:
    raise _only_from_a_session(hop)


def is_abandoned(automation: Automation) -> bool:
    if automation.status == "pending":
        return time.time() > automation.due + _CALL_WAIT
    if automation.began is None:
        return time.time() > automation.due + common.LONGEST_WAIT
    if automation.outcome is not None:  # its turn is over, and a runner was started to conclude it
        return common.has_no_process(automation)
    return clock.elapsed(automation.began, clock.moment()) > 2 * automation.timeout


def _only_from_a_session(automation: Automation) -> Refused:
    return Refused("manual", f"only a session in {hosts.load(automation.host).TRAITS.title} can use its scheduler")
