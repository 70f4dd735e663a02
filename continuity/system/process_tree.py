"""A process with its children: finding them, and ending them all."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

from continuity.structs import Json
from continuity.system import process

# A runner may descend from the session that it replaces, but is no part of it.
RUNNER = "continuity.runner"
_CONSOLE = "conhost.exe"  # on Windows a child of the process that it serves, with which it ends


def descendants(roots: list[Json]) -> list[Json]:
    """Of those roots that are alive, less any runner and what it has started."""
    import psutil

    found: dict[int, Json | None] = {}
    for root in filter(process.is_alive, roots):
        with suppress(psutil.Error, OSError):
            spared: set[int] = set()
            for child in psutil.Process(root["pid"]).children(recursive=True):
                with suppress(psutil.Error, OSError):
                    words = child.cmdline() or [""]
                    if child.ppid() in spared or RUNNER in words:
                        spared.add(child.pid)
                    elif not words[0].lower().endswith(_CONSOLE):
                        found[child.pid] = process.identify(child.pid)
    return list(filter(None, found.values()))


def in_session_of(leader: Json, variable: str, value: str) -> list[Json]:
    """A session outlives its leader. Its number may be given out again, so members must also have the variable."""
    import psutil

    found = []
    candidates = session_members(leader["pid"])
    if sys.platform == "win32":  # which has no sessions, so the variable alone must tell
        candidates = psutil.pids()
    for pid in candidates:
        with suppress(psutil.Error, OSError):
            if pid != os.getpid() and psutil.Process(pid).environ().get(variable) == value:
                found.append(process.identify(pid))
    return list(filter(None, found))


def session_members(leader: int) -> list[int]:
    """Less the leader. Windows has no sessions."""
    import psutil

    members: list[int] = []
    if sys.platform != "win32":
        for pid in psutil.pids():
            with suppress(OSError):
                if pid not in (0, leader) and os.getsid(pid) == leader:
                    members.append(pid)
    return members


def may_have_been_killed(status: int) -> bool:
    """On Windows that looks like any other failure."""
    if sys.platform == "win32":
        return status != 0
    return status < 0


def end(roots: list[Json], patience: float = 5) -> None:
    """Asks, then forces. Only processes that are provably the ones we recorded are signalled."""
    import psutil

    for signal in (psutil.Process.terminate, psutil.Process.kill):
        roots = list(filter(process.is_alive, [*roots, *descendants(roots)]))
        for target in roots:
            with suppress(psutil.Error, OSError):
                signal(psutil.Process(target["pid"]))
        deadline = time.monotonic() + patience
        while any(map(process.is_alive, roots)) and time.monotonic() < deadline:
            time.sleep(0.02)


def descends_from(ancestor: Json) -> bool:
    """Whether this process does."""
    import psutil

    if not process.is_alive(ancestor):
        return False
    with suppress(psutil.Error, OSError):
        return any(parent.pid == ancestor["pid"] for parent in psutil.Process().parents())
    return False


def end_alone(target: Json) -> dict[str, str]:
    """Ends a process but not its children, and returns the environment that it had; none if it was not ended."""
    import psutil

    if not process.is_alive(target):
        return {}
    try:
        found = psutil.Process(target["pid"])
        environment = found.environ()
        found.kill()
    except (psutil.Error, OSError):
        return {}
    deadline = time.monotonic() + 5
    while process.is_alive(target) and time.monotonic() < deadline:
        time.sleep(0.02)
    return environment


def environment_above(marker: str) -> dict[str, str]:
    """That of the nearest ancestor which lacks a variable, and so is the one that set it for us."""
    import psutil

    with suppress(psutil.Error, OSError):
        for parent in psutil.Process().parents():
            environment = parent.environ()
            if marker not in environment:
                return environment
    return {}
