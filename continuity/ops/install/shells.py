"""Our commands, written for the shell that a host runs them in."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable

from continuity.ops.install.layouts import Layout
from continuity.store import paths
from continuity.system import git_layout

# Each always exits 0 and keeps errors quiet: to a host, a missing program can mean "deny" or "keep going".
# `test` is for fish, which drops the whole line over a missing program. `cat` takes the input that Python did not.
_SH = "test -x {python} && {python} {arguments} 2>/dev/null || cat >/dev/null 2>&1 || true"
_FORMS = {
    "posix": _SH,
    "bash": _SH,
    "powershell": "try {{ & {python} {arguments} 2>$null }} catch {{}}; exit 0",
}
_POWERSHELL_QUOTES = "'‘’‚‛"
# Isolated from the project, without `site` for speed, and with file names in UTF-8 under any locale.
_OPTIONS = "-I -S -Xutf8"
_STATUS_LINE = "-P -m continuity statusline"


def kind(host: Layout, platform: str = sys.platform) -> str:
    """posix, or on Windows bash (Git's) or powershell."""
    if platform != "win32":
        return "posix"
    if _git_bash():
        return host.windows_shells[0]
    return host.windows_shells[-1]


def command_for(host: Layout) -> str:
    """The hook command that `install` writes on this machine."""
    return hook_command(host.engine, kind(host))


def hook_command(engine: str, shell: str, python: str = "", launcher: str = "") -> str:
    python = python or _python()
    launcher = launcher or paths.shipped("hooks", "launch.py")
    arguments = f"{_OPTIONS} {_quote(launcher, shell)} {engine}"
    return _FORMS[shell].format(python=_quote(python, shell), arguments=arguments)


def status_line_command(shell: str) -> str:
    return _FORMS[shell].format(python=_quote(_python(), shell), arguments=_STATUS_LINE)


def is_hook(command: str, engine: str) -> bool:
    """Whichever environment or platform wrote it."""
    pattern = rf"[/\\]hooks[/\\]launch\.py'? {engine}\b"
    return " -I -S " in command and bool(re.search(pattern, command))


def is_status_line(command: str) -> bool:
    return f" {_STATUS_LINE} 2>" in command


def mentioned_in(rows: Iterable[bytes]) -> bool:
    """Whether a file of any format, sound or not, holds one of our commands."""
    for row in rows:
        if b" -I -S " in row and b"launch.py" in row:
            return True
        if _STATUS_LINE.encode() in row:
            return True
    return False


def programs(command: str, engine: str, shell: str) -> tuple[str, str] | None:
    """The interpreter and the launcher, if `command` is exactly what we would write for them."""
    try:
        python, launcher = _paths_in(command, shell)
    except ValueError:
        return None
    if command != hook_command(engine, shell, python, launcher):
        return None
    return python, launcher


def invocation(host: Layout, command: str) -> list[str]:
    """The arguments with which the host starts `command`."""
    shell = kind(host)
    if shell == "powershell":
        powershell = shutil.which("pwsh") or "powershell"
        return [powershell, "-NoProfile", "-NonInteractive", "-Command", command]
    program = shutil.which(os.path.expandvars(host.shell))
    if shell == "bash":
        program = _git_bash()
    return [program or shutil.which("sh") or "/bin/sh", "-c", command]


def _paths_in(command: str, shell: str) -> list[str]:
    if shell == "powershell":
        quoted = re.findall(r"'((?:[^']|'')*)'", command)
        return [re.sub(rf"([{_POWERSHELL_QUOTES}])\1", r"\1", word) for word in quoted]
    words = shlex.split(command)
    return words[4:5] + words[8:9]  # where `_SH` puts them


def _python() -> str:
    """One name for a virtual environment's interpreter, however we were started: a changed command loses its trust."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    if sys.prefix != sys.base_prefix and os.path.isfile(plain):
        return plain
    return sys.executable


def _quote(path: str, shell: str) -> str:
    if shell == "powershell":
        doubled = re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", path)
        return f"'{doubled}'"
    if shell == "bash":
        path = path.replace("\\", "/")
    # Some hosts fill in `$NAME` themselves, quoted or not, so the name is parted from its sign.
    return shlex.quote(path).replace("$", "$''")


def _git_bash() -> str:
    """Beside git: the `bash` on a Windows PATH is usually WSL's."""
    git = shutil.which("git")
    if not git:
        return ""
    for folder in git_layout.ancestors(git)[2:4]:
        bash = os.path.join(folder, "bin", "bash.exe")
        if os.path.isfile(bash):
            return bash
    return ""
