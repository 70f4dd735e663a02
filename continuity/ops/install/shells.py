"""Our commands, written for the shell that a host runs them in."""

from __future__ import annotations

import os
import re
import sys

from continuity.ops.install.wiring import Wiring
from continuity.store import paths

# Each always exits 0 and keeps errors quiet: to a host, a missing program can mean "deny" or "keep going".
# `test` is for fish, which drops the whole line over a missing program. `cat` takes the input that Python did not.
_SH = "test -x {python} && {python} {arguments} 2>/dev/null || cat >/dev/null 2>&1 || true"
_FORMS = {"posix": _SH, "bash": _SH, "powershell": "try {{ & {python} {arguments} 2>$null }} catch {{}}; exit 0"}
_POWERSHELL_QUOTES = "'‘’‚‛"
# Isolated from the project, without `site` for speed, and with file names in UTF-8 under any locale.
_OPTIONS = "-I -S -Xutf8"
_STATUS_LINE = "-P -m continuity statusline"


def kind(wiring: Wiring, platform: str = sys.platform) -> str:
    """posix, or on Windows bash (Git's) or powershell."""
    if platform != "win32":
        return "posix"
    return wiring.windows_shells[0 if _git_bash() else -1]


def hook_command(engine: str, shell: str, python: str = "", launcher: str = "") -> str:
    python, launcher = python or _python(), launcher or paths.shipped("hooks", "launch.py")
    return _FORMS[shell].format(
        python=_quote(python, shell), arguments=f"{_OPTIONS} {_quote(launcher, shell)} {engine}"
    )


def status_line_command(shell: str) -> str:
    return _FORMS[shell].format(python=_quote(_python(), shell), arguments=_STATUS_LINE)


def is_hook(command: object, engine: str) -> bool:
    """Whichever environment or platform wrote it."""
    pattern = rf"[/\\]hooks[/\\]launch\.py'? {engine}\b"
    return isinstance(command, str) and " -I -S " in command and bool(re.search(pattern, command))


def is_status_line(command: object) -> bool:
    return isinstance(command, str) and f" {_STATUS_LINE} 2>" in command


def programs(command: str, engine: str, shell: str) -> tuple[str, str] | None:
    """The interpreter and the launcher, if `command` is exactly what we would write for them."""
    import shlex

    if shell == "powershell":
        quoted = re.findall(r"'((?:[^']|'')*)'", command)
        words = [re.sub(rf"([{_POWERSHELL_QUOTES}])\1", r"\1", word) for word in quoted]
    else:
        try:
            words = shlex.split(command)[4:9:4]
        except ValueError:
            return None
    return (words[0], words[1]) if len(words) == 2 and command == hook_command(engine, shell, *words) else None


def invocation(wiring: Wiring, command: str) -> list[str]:
    """The arguments with which the host starts `command`."""
    import shutil

    shell = kind(wiring)
    if shell == "powershell":
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    program = _git_bash() if shell == "bash" else shutil.which(os.path.expandvars(wiring.shell))
    return [program or shutil.which("sh") or "/bin/sh", "-c", command]


def _python() -> str:
    """One name for a virtual environment's interpreter, however we were started: a changed command loses its trust."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    return plain if sys.prefix != sys.base_prefix and os.path.isfile(plain) else sys.executable


def _quote(path: str, shell: str) -> str:
    import shlex

    if shell == "powershell":
        return "'" + re.sub(f"[{_POWERSHELL_QUOTES}]", r"\g<0>\g<0>", path) + "'"
    # Some hosts fill in `$NAME` themselves, quoted or not, so the name is parted from its sign.
    return shlex.quote(path.replace("\\", "/") if shell == "bash" else path).replace("$", "$''")


def _git_bash() -> str:
    """Beside git: the `bash` on a Windows PATH is usually WSL's."""
    import shutil

    git = shutil.which("git")
    candidates = (os.path.join(folder, "bin", "bash.exe") for folder in paths.ancestors(git)[2:4]) if git else ()
    return next(filter(os.path.isfile, candidates), "")
