"""The parent of one supervised command, which sees to it that nothing of the command outlives it.

It does nothing until it has read its request. It ends the command when its input closes, as on its starter's death.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from continuity.structs import Json
from continuity.system import process, process_tree, programs

PATIENCE = 2.0
_NOT_FOUND = 127
_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return 1
    request = json.loads(line)
    _adopt_orphans(request["end_leftovers"])
    stopping = threading.Event()
    exited = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    try:
        # In a group of its own, so that a script's `kill 0` leaves us to clean up.
        child = programs.start(
            request["argv"], request["env"], cwd=request["cwd"], stdin=subprocess.DEVNULL, process_group=_OWN_GROUP
        )
    except (OSError, ValueError) as error:
        print(error, flush=True)
        return _NOT_FOUND
    threading.Thread(target=_await_starter, args=(stopping,), daemon=True).start()
    threading.Thread(target=_await_child, args=(child, exited), daemon=True).start()
    while not exited.wait(0.05):
        if stopping.is_set():
            _interrupt(child)
            exited.wait(PATIENCE)
            break
    if stopping.is_set() or request["end_leftovers"]:
        end_all(os.getpid())
    if not exited.wait(PATIENCE):
        return 1
    if child.returncode < 0:
        return 128 - child.returncode
    return child.returncode


def end_all(keeper: int) -> None:
    """Several rounds, since a process may start another while it is being ended."""
    for _ in range(5):
        left = process_tree.descendants(_identified([keeper])) + _identified(process_tree.session_members(keeper))
        if not left:
            return
        process_tree.end(left, PATIENCE)


def _identified(pids: list[int]) -> list[Json]:
    return list(filter(None, map(process.identify, pids)))


def _await_starter(stopping: threading.Event) -> None:
    os.read(0, 1)
    stopping.set()


def _adopt_orphans(end_leftovers: bool) -> None:
    """Then a daemon stays ours, however it detaches. macOS does not offer this."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    elif sys.platform == "win32" and end_leftovers:
        from continuity.system import windows

        windows.take_descendants_along()


if sys.platform == "win32":
    _OWN_GROUP = None

    def _await_child(child: subprocess.Popen[bytes], exited: threading.Event) -> None:
        child.wait()
        exited.set()

    def _interrupt(child: subprocess.Popen[bytes]) -> None:
        end_all(os.getpid())

else:
    _OWN_GROUP = 0

    def _await_child(child: subprocess.Popen[bytes], exited: threading.Event) -> None:
        """Collects the orphans too: a script that waits for its daemon to go must not find a zombie."""
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == child.pid:
                    child.returncode = os.waitstatus_to_exitcode(status)
                    exited.set()

    def _interrupt(child: subprocess.Popen[bytes]) -> None:
        """Tools tidy up after Ctrl-C as after nothing else: pre-commit puts back the changes that it set aside."""
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGINT)


if __name__ == "__main__":
    sys.exit(main())
