"""Starting a process that outlives its starter, and shows no window."""

from __future__ import annotations

import os
import subprocess
import sys


def start(argv: list[str], environment: dict[str, str]) -> int:
    """Returns its pid. Raises `OSError` where it would end with the program that we run under."""
    child = _start(argv, environment)
    child.returncode = 0  # it is not ours to wait for
    return child.pid


def _popen(argv: list[str], environment: dict[str, str], flags: int) -> subprocess.Popen[bytes]:
    # A host waits for every holder of its hook's pipes, so it gets none.
    return subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=environment,
        start_new_session=True,
        creationflags=flags,
    )


if sys.platform == "win32":
    import errno

    from continuity.system import programs, windows

    _HELD = "it would end with the program that this runs under, whose Windows job lets nothing go"

    def _start(argv: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        """Asking to break away can succeed for an inner job alone, such as that of a virtual environment's Python."""
        try:
            child = _popen(argv, environment, programs.APART["creationflags"] | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            raise PermissionError(errno.EACCES, _HELD) from None
        if windows.is_in_a_job(child.pid):
            child.kill()
            child.wait()
            raise PermissionError(errno.EACCES, _HELD)
        return child

else:

    def _start(argv: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        return _popen(argv, environment, 0)
