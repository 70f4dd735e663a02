"""Running a line's check, or a worktree's setup: a script that fails if any of its lines does."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping

from continuity.system import powershell_check, programs, shells
from continuity.system.supervising import Ran, supervise

_NO_BASH = (
    "This was written for Git Bash, which is not found. Put Git for Windows on PATH, "
    "or give the check again with --verify, from the shell that is to run it.\n"
)
_NOT_FOUND = 127
_PATIENCE = 60
_POWERSHELL_KEYWORDS = ("do", "exit", "for", "foreach", "function", "if", "switch", "throw", "trap", "try", "while")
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
    shell: str = "",
) -> Ran:
    """`shell` is the one that the script was written for, if that is known."""
    program = shells.usable(shell)
    if not program:
        return _not_run(_NO_BASH, echo)
    lines = script.replace("\r\n", "\n").strip("\n").split("\n")
    if shells.is_powershell(program):
        env = {**env, "CONTINUITY_SCRIPT": "\n".join(lines)}
        command = powershell_check.driver()
    elif sys.platform == "win32":  # Git Bash would take backslashes out of an argument
        env = {**env, "CONTINUITY_SCRIPT": _strict(program, lines)}
        command = 'eval "$CONTINUITY_SCRIPT"'
    else:
        command = _strict(program, lines)
    if sys.platform == "win32":  # its output is read as that
        env = {"PYTHONIOENCODING": "utf-8", **env}
    argv = shells.invocation(program, command)
    if wrap:
        argv = wrap(argv)
    return supervise(argv, cwd, env, time_limit, on_wait, echo)


def knows(name: str, cwd: str, shell: str) -> bool:
    """Whether a script could start with that word."""
    question = f"command -v {name}"
    if shells.is_powershell(shells.usable(shell)):
        if name.lower() in _POWERSHELL_KEYWORDS:
            return True
        question = f"Get-Command {name}"
    return run(question, cwd, os.environ, _PATIENCE, shell=shell).passed


def prompt(shell: str) -> str:
    """To show before a script. It names the shell where there is a choice."""
    if sys.platform == "win32":
        return f"{shells.title(shell or shells.usable(''))}> "
    return "$ "


def _not_run(why: str, echo: Callable[[str], object] | None) -> Ran:
    if echo:
        echo(why)
    return Ran(passed=False, code=_NOT_FOUND, timed_out=False, stopped=False, output=why, seconds=0)


def _strict(program: str, lines: list[str]) -> str:
    """Adds no line, so that the shell's messages number them as their author does."""
    if len(lines) == 1:
        return lines[0]
    return "set -e; " + f"\n{_STOP_IF_FAILED}".join(_commands(program, lines))


def _commands(program: str, lines: list[str]) -> list[str]:
    commands = []
    pending: list[str] = []
    for line in lines:
        pending.append(line)
        command = "\n".join(pending)
        if _is_whole(program, command):
            commands.append(command)
            pending = []
    if pending:
        commands.append("\n".join(pending))
    return commands


def _is_whole(program: str, command: str) -> bool:
    """The shell says, running nothing. An open quote, here-document, `if` or continuation swallows the brace."""
    group = os.fsencode(f"{{ :\n{command}\n}}\n")
    env = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
    return programs.capture([program, "-n"], env, group, _PATIENCE).returncode == 0
