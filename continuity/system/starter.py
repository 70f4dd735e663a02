"""Which program had a shell run this process."""

from __future__ import annotations

import os
import sys

_MOST_SHELLS = 8


def pid() -> int | None:
    """The nearest ancestor that was not itself given our command; None if it cannot be seen.

    Shells and wrappers end with us, so taking one for the starter would have a live host taken for dead.
    """
    our_options = " ".join(sys.orig_argv[1:4])
    ancestor = os.getppid()
    for _ in range(_MOST_SHELLS):
        try:
            command, parent = _command_and_parent(ancestor)
        except OSError:
            return None
        if our_options not in command:
            return ancestor
        ancestor = parent
    return None


if sys.platform == "linux":

    def _command_and_parent(pid: int) -> tuple[str, int]:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            command = os.fsdecode(file.read()).replace("\0", " ")
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        return command, int(fields[1])

else:

    def _command_and_parent(pid: int) -> tuple[str, int]:
        import psutil

        try:
            process = psutil.Process(pid)
            return " ".join(process.cmdline()), process.ppid()
        except psutil.Error as error:
            raise OSError(pid) from error
