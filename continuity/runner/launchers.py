"""Starting a fresh session, headless or in a tmux window.

Either way the prompt is handed over only after the process has been recorded. A runner that is killed in between
leaves a host with nothing to do, never a hop that nobody knows of.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import takewhile

from continuity import hosts
from continuity.errors import Refused
from continuity.hosts.values import Launch
from continuity.ops.automations import chain, processes
from continuity.ops.lock import leases
from continuity.ops.messages import prompt
from continuity.ops.project import Project
from continuity.ops.sessions.binding import AUTOMATION_VARIABLE
from continuity.rules import brakes
from continuity.runner import logs
from continuity.store.rows import Automation
from continuity.structs import Json, Struct
from continuity.system import process, process_tree

_WINDOW_WAIT = 20
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Launched(Struct):
    process: Json | None
    child: subprocess.Popen[bytes] | None = None


def start(project: Project, hop: Automation) -> Launched:
    project = Project(project.store, cwd=hop.tree)
    text = prompt.generate(project, hop.line, [hop.host], hop.id)
    environment = processes.clean_environment() | {AUTOMATION_VARIABLE: hop.id, "PWD": hop.tree}
    launcher = _headless if hop.launcher == "headless" else _in_tmux
    return launcher(project, hop, command(project, hop), environment, text)


def command(project: Project, hop: Automation) -> list[str]:
    host, headless = hosts.load(hop.host), hop.launcher == "headless"
    own: list[str] = project.host_settings(hop.host)["args"] if headless else []
    mode = "" if own else brakes.headless_mode(host.TRAITS, hop.mode, hop.chosen) if headless else hop.mode
    model = "" if any(word.partition("=")[0] in ("-m", "--model") for word in own) else hop.model
    ours = host.arguments(Launch(headless=headless, model=_plain(model), mode=_plain(mode)))
    subcommand = list(takewhile(lambda word: not word.startswith("-"), ours))
    return [chain.program(project, hop.host), *subcommand, *own, *ours[len(subcommand) :]]


def _plain(value: str) -> str:
    """On Windows a host is a batch file, whose arguments `cmd` reads as code."""
    if not all(char.isalnum() or char in "-_.:/@[]+ " for char in value):
        raise Refused("bad_value", f"{value!r} is no model or permission mode; set them in hosts.<host>.args")
    return value


def _record(project: Project, hop: Automation, pid: int) -> tuple[Json | None, bool]:
    """Also says whether the hop is still wanted."""
    identity = process.identify(pid)
    with project.db.transaction():
        current = chain.update(project, hop.id, process=identity)
        leases.amend(project, hop.id, process=identity)
    return identity, bool(current and current.status == "running")


def _headless(project: Project, hop: Automation, argv: list[str], environment: dict[str, str], text: str) -> Launched:
    logs.make_room(project.store)
    with open(project.store.log_path(hop.id), "ab") as log:
        child = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=hop.tree,
            env=environment,
            start_new_session=True,
            creationflags=_NO_WINDOW,
        )
    identity, wanted = _record(project, hop, child.pid)
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(text.encode() if wanted else b"")
    return Launched(process=identity, child=child)


def _in_tmux(project: Project, hop: Automation, argv: list[str], environment: dict[str, str], text: str) -> Launched:
    """tmux expands formats and splits commands in its arguments, and a window gets the server's environment rather
    than ours. So all of it goes to the window through a pipe, which also keeps it off the disk and out of `ps`."""
    if not os.environ.get("TMUX") or sys.platform == "win32":
        raise Refused("no_tmux", "it was not registered from inside tmux")
    with tempfile.TemporaryDirectory(prefix="continuity-") as folder:
        os.mkfifo(pipe := os.path.join(folder, "launch"), 0o600)
        title = "".join(char if char.isalnum() or char in "-_" else "_" for char in hop.line)
        window = [sys.executable, "-P", "-Xutf8", "-m", "continuity.runner.window", pipe]
        tmux = ["tmux", "new-window", "-d", "-P", "-F", "#{pane_pid}", "-n", title, "--", *window]
        try:
            made = subprocess.run(tmux, capture_output=True, encoding="utf-8", errors="replace", timeout=_WINDOW_WAIT)
        except subprocess.TimeoutExpired:
            raise Refused("no_tmux", "tmux did not answer") from None
        if made.returncode or not made.stdout.strip().isdecimal():
            raise Refused("no_tmux", f"tmux said: {made.stderr.strip()}")
        identity, wanted = _record(project, hop, int(made.stdout))
        launch = {"argv": [*argv, text], "cwd": hop.tree, "env": environment}
        with open(_open_when_read(pipe, identity), "wb") as file:
            file.write(json.dumps(launch if wanted else None).encode())
    return Launched(process=identity)


def _open_when_read(pipe: str, reader: Json | None) -> int:
    deadline = time.monotonic() + _WINDOW_WAIT
    while process.is_alive(reader) and time.monotonic() < deadline:
        with suppress(OSError):
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            os.set_blocking(descriptor, True)
            return descriptor
        time.sleep(0.02)
    process_tree.end(list(filter(None, [reader])))
    raise Refused("no_tmux", "the tmux window closed at once")
