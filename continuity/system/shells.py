"""Which shell runs a command. Windows has two that agents use, Git Bash and PowerShell; `cmd` is never chosen."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from continuity.system import git_layout, programs

POSIX = "/bin/sh"
MISSING_BASH = "Git Bash"  # stands for its path, where that is not known
_MOST_LAUNCHERS = 6


def _name(program: str) -> str:
    return program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def is_powershell(program: str) -> bool:
    return _name(program) in ("powershell", "pwsh")


def is_windows_powershell(program: str) -> bool:
    """Version 5, which comes with Windows."""
    return _name(program) == "powershell"


def title(program: str) -> str:
    if is_powershell(program):
        return "PowerShell"
    return "Git Bash"


def powershell() -> str:
    built_in = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), r"System32\WindowsPowerShell\v1.0")
    return programs.find("pwsh") or programs.find("powershell") or os.path.join(built_in, "powershell.exe")


def git_bash() -> str:
    """Beside git, if it is there: the `bash` on a Windows PATH is usually WSL's."""
    git = programs.find("git")
    if not git:
        return ""
    for folder in git_layout.ancestors(git)[2:4]:
        bash = os.path.join(folder, "bin", "bash.exe")
        if os.path.isfile(bash):
            return bash
    return ""


def usable(wanted: str) -> str:
    """That shell or, if it has moved, another of its kind; with none wanted, the usual one. Empty if there is none."""
    if os.path.isabs(wanted) and os.path.isfile(wanted):
        return wanted
    if is_powershell(wanted):
        return powershell()
    if sys.platform != "win32":
        return POSIX
    if wanted:
        return git_bash()
    return git_bash() or powershell()


def invocation(program: str, command: str) -> list[str]:
    if is_powershell(program):
        return [program, "-NoProfile", "-NonInteractive", "-Command", command]
    return [program, "-c", command]


def callers() -> str:
    """The one in which this command was typed, on Windows. Empty if that was `cmd`, or no shell."""
    if sys.platform != "win32":
        return ""
    import psutil

    from continuity.system import pipes

    with suppress(psutil.Error, OSError):
        for parent in psutil.Process().parents()[:_MOST_LAUNCHERS]:
            program = pipes.program_of(parent.pid)
            if is_powershell(program):
                return program
            if _name(program) in ("bash", "sh"):
                return _with_its_tools(program)
            if _name(program) in ("cmd", "node"):
                break
    return ""


def _with_its_tools(bash: str) -> str:
    """Git's `bin/bash.exe` starts `usr/bin/bash.exe`, with `grep` and the rest on PATH."""
    starter = os.path.normpath(os.path.join(bash, "../../../bin/bash.exe"))
    if os.path.isfile(starter):
        return starter
    return bash
