"""A hop that nobody sees. Its output goes straight to a file, so that it survives its runner."""

from __future__ import annotations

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
    from continuity.system import filesystem, programs

    logs.make_room(project.store)
    with open(filesystem.open_for_appending(project.store.log_path(hop.id)), "wb") as log:
        child = programs.start(
            command.argv,
            command.environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=command.folder,
            **programs.APART,
        )
    identity = process.identify(child.pid)
    assert child.stdin
    try:
        with child.stdin:
            if on_start(identity):
                child.stdin.write(command.prompt.encode())
    except OSError as error:
        if not filesystem.is_broken_pipe(error):
            raise
    return Launched(process=identity, child=child)
