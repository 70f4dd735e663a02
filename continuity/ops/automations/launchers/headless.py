"""A hop that nobody sees. Its output goes straight to a file, so that it survives its runner."""

from __future__ import annotations

from contextlib import suppress

from continuity.ops.automations.launchers import common
from continuity.ops.automations.launchers.common import Command, Launched
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.system import process

NEEDS_RUNNER = True
HEADLESS = True
NOTICE = "headless"

check = common.check_program
screen = common.no_screen
is_abandoned = common.has_no_process


def start(project: Project, hop: Automation, command: Command, on_start: common.OnStart) -> Launched:
    import subprocess

    from continuity.store import logs

    logs.make_room(project.store)
    with open(project.store.log_path(hop.id), "ab") as log:
        child = subprocess.Popen(
            command.argv,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=command.folder,
            env=command.environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    identity = process.identify(child.pid)
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin:
        if on_start(identity):
            child.stdin.write(command.prompt.encode())
    return Launched(process=identity, child=child)
