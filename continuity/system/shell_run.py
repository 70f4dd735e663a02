"""Running a line's check, or a worktree's setup: a script that fails if any of its lines does."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Mapping

from continuity.system.supervising import Ran, supervise

_SHELL = "/bin/sh"
# `set -e` alone lets `false && true` and `! true` pass.
_STOP_IF_FAILED = '_status=$?; [ "$_status" = 0 ] || exit "$_status"; '


def run(
    script: str,
    cwd: str,
    env: Mapping[str, str],
    time_limit: float,
    wrap: Callable[[list[str]], list[str]] | None = None,
    on_wait: Callable[[], bool] | None = None,
    echo: Callable[[str], object] | None = None,
) -> Ran:
    lines = script.replace("\r\n", "\n").strip("\n").split("\n")
    if sys.platform == "win32":
        # By way of a variable, as `cmd` does not read the quoting that an argument would get.
        env = {**env, "CONTINUITY_SCRIPT": " && ".join(filter(str.strip, lines))}
        argv = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c", "%CONTINUITY_SCRIPT%"]
    else:
        argv = [_SHELL, "-c", _strict(lines)]
    if wrap:
        argv = wrap(argv)
    return supervise(argv, cwd, env, time_limit, on_wait, echo)


def _strict(lines: list[str]) -> str:
    """Adds no line, so that the shell's messages number them as their author does."""
    if len(lines) == 1:
        return lines[0]
    return "set -e; " + f"\n{_STOP_IF_FAILED}".join(_commands(lines))


def _commands(lines: list[str]) -> list[str]:
    commands = []
    pending: list[str] = []
    for line in lines:
        pending.append(line)
        command = "\n".join(pending)
        if _is_whole(command):
            commands.append(command)
            pending = []
    if pending:
        commands.append("\n".join(pending))
    return commands


def _is_whole(command: str) -> bool:
    """The shell says, running nothing. An open quote, here-document, `if` or continuation swallows the brace."""
    group = os.fsencode(f"{{ :\n{command}\n}}\n")
    return subprocess.run([_SHELL, "-n"], input=group, capture_output=True, env={}).returncode == 0
