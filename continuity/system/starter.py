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
            if our_options not in " ".join(arguments(ancestor)):
                return ancestor
            ancestor = _parent(ancestor)
        except OSError:
            return None
    return None


if sys.platform == "linux":

    def arguments(pid: int) -> list[str]:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).removesuffix("\0").split("\0")

    def _parent(pid: int) -> int:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        return int(fields[1])

else:

    def arguments(pid: int) -> list[str]:
        import psutil

        try:
            return psutil.Process(pid).cmdline()
        except psutil.Error as error:
            raise OSError(pid) from error

    def _parent(pid: int) -> int:
        import psutil

        try:
            return psutil.Process(pid).ppid()
        except psutil.Error as error:
            raise OSError(pid) from error
