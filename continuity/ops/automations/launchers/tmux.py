"""A hop in a new tmux window.

tmux expands formats and splits commands in its arguments, and a window gets the server's environment rather than ours.
So all of it goes to the window through a pipe, which also keeps it off the disk and out of `ps`.
"""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress

from continuity.errors import Refused
from continuity.ops.automations.launchers import common
from continuity.ops.automations.launchers.common import Command, Launched
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import process, process_tree

NEEDS_RUNNER = True
HEADLESS = False
NOTICE = "tmux"
_PATIENCE = 20

check = common.check_program
is_abandoned = common.has_no_process


def start(project: Project, hop: Automation, command: Command, on_start: common.OnStart) -> Launched:
    import tempfile

    if not os.environ.get("TMUX") or sys.platform == "win32":
        raise Refused("no_tmux", "it was not registered from inside tmux")
    with tempfile.TemporaryDirectory(prefix="continuity-") as folder:
        pipe = os.path.join(folder, "launch")
        os.mkfifo(pipe, 0o600)
        identity = process.identify(_new_window(hop.line, pipe))
        launch = None
        if on_start(identity):
            launch = {"argv": [*command.argv, command.prompt], "cwd": hop.tree, "env": command.environment}
        with open(_open_when_read(pipe, identity), "wb") as file:
            file.write(json.dumps(launch).encode())
    return Launched(process=identity)


def _new_window(line: str, pipe: str) -> int:
    """Returns the pid of its process."""
    import re
    import subprocess

    title = re.sub(r"[^\w-]", "_", line)
    window = [sys.executable, "-P", "-Xutf8", "-m", "continuity.runner.tmux_window", pipe]
    tmux = ["tmux", "new-window", "-d", "-P", "-F", "#{pane_pid}", "-n", title, "--", *window]
    try:
        made = subprocess.run(tmux, capture_output=True, encoding="utf-8", errors="replace", timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise Refused("no_tmux", "tmux did not answer") from None
    if made.returncode or not made.stdout.strip().isdecimal():
        raise Refused("no_tmux", f"tmux said: {made.stderr.strip()}")
    return int(made.stdout)


def _open_when_read(pipe: str, reader: Json | None) -> int:
    deadline = time.monotonic() + _PATIENCE
    while process.is_alive(reader) and time.monotonic() < deadline:
        with suppress(OSError):
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            os.set_blocking(descriptor, True)
            return descriptor
        time.sleep(0.02)
    if reader:
        process_tree.end([reader])
    raise Refused("no_tmux", "the tmux window closed at once")
