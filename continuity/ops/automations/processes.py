"""Starting a runner that outlives its starter, and ending a hop with its children."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress
from fnmatch import fnmatchcase

from continuity import hosts
from continuity.git.repository import REDIRECTING
from continuity.store.paths import Store
from continuity.structs import Json
from continuity.system import process

RUNNER = "continuity.runner"
_DETACHED_PROCESS, _NEW_PROCESS_GROUP, _BREAKAWAY_FROM_JOB = 0x8, 0x200, 0x1000000


def clean_environment() -> dict[str, str]:
    """Ours, less whatever any host set for the session that we were started from."""
    patterns = [pattern for name in hosts.NAMES for pattern in hosts.load(name).session_variables(os.environ)]
    patterns += ["CONTINUITY_AUTOMATION", "CONTINUITY_LEASE", *REDIRECTING]
    return {key: value for key, value in os.environ.items() if not any(fnmatchcase(key, p) for p in patterns)}


def detachment(platform: str = sys.platform) -> Json:
    """Options for `Popen`. On Windows, hosts end every process in their job when they exit."""
    if platform == "win32":
        return {"creationflags": _DETACHED_PROCESS | _NEW_PROCESS_GROUP | _BREAKAWAY_FROM_JOB}
    return {"start_new_session": True}


def start_runner(store: Store, automation: str) -> Json | None:
    # A host waits for every holder of its hook's pipes, so the runner gets none.
    runner = subprocess.Popen(
        [sys.executable, "-P", "-Xutf8", "-m", RUNNER, store.root, automation],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=clean_environment(),
        **detachment(),
    )
    runner.returncode = 0  # it is not ours to wait for
    return process.identify(runner.pid)


def descendants(roots: list[Json]) -> list[Json]:
    """Of those roots that are alive. A successor's runner may descend from a hop, but is no part of it."""
    import psutil

    found: dict[int, Json] = {}
    for root in filter(process.is_alive, roots):
        with suppress(psutil.Error):
            spared: set[int] = set()
            for child in psutil.Process(root["pid"]).children(recursive=True):
                with suppress(psutil.Error):
                    if child.ppid() in spared or RUNNER in child.cmdline():
                        spared.add(child.pid)
                    elif identity := process.identify(child.pid):
                        found[child.pid] = identity
    return list(found.values())


def end(roots: list[Json], patience: float = 5) -> None:
    """Asks, then forces. Only processes that are provably the ones we recorded are signalled."""
    import time

    import psutil

    for signal in (psutil.Process.terminate, psutil.Process.kill):
        roots = list(filter(process.is_alive, [*roots, *descendants(roots)]))
        for target in roots:
            with suppress(psutil.Error):
                signal(psutil.Process(target["pid"]))
        deadline = time.monotonic() + patience
        while any(map(process.is_alive, roots)) and time.monotonic() < deadline:
            time.sleep(0.02)
