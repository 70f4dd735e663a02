"""Telling whether a process is still the one that we saw."""

from __future__ import annotations

import os
import sys

from continuity.structs import Json


def identify(pid: int) -> Json | None:
    start = _start_time(pid)
    if start is None:
        return None
    return {"pid": pid, "start": start, "boot": boot_id(), "space": _pid_space()}


def is_alive(process: Json | None) -> bool | None:
    """None where that cannot be known, as from a sandbox that has pids of its own."""
    if not process:
        return None
    boot = boot_id()
    if boot and process["boot"] and process["boot"] != boot:
        # Another boot of this machine, or another machine (a container's) that shares the folder.
        if process["space"].split()[0] == _pid_space().split()[0]:
            return False
        return None
    if process["space"] not in (_pid_space(), sys.platform):  # off Linux, release 0.1.0 stored the latter
        return None
    try:
        start = _start_time(process["pid"])
    except PermissionError:
        return None
    return start is not None and bool(abs(start - process["start"]) <= _START_DRIFT)


def share_a_session(one: int, other: int) -> bool:
    """Windows has no sessions to tell processes apart by."""
    if sys.platform == "win32":
        return True
    return os.getsid(one) == os.getsid(other)


if sys.platform == "linux":
    _START_DRIFT = 0

    def _start_time(pid: int) -> float | None:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        if not fields or fields[0] in (b"Z", b"X"):
            return None
        return int(fields[19])

    def boot_id() -> str:
        try:
            with open("/proc/sys/kernel/random/boot_id", "rb", buffering=0) as file:
                return file.read(36).decode()
        except OSError:
            return ""

    def _pid_space() -> str:
        try:
            namespace = os.readlink("/proc/self/ns/pid")
        except OSError:
            namespace = ""
        return f"@{os.uname().nodename} {namespace}"

else:
    if sys.platform == "win32":
        from continuity.system import windows as _system

        _START_DRIFT = 0.001  # it gives a pid out again at once
    else:
        from continuity.system import macos as _system

        _START_DRIFT = 2  # a start time moves a little with the system clock

    def _start_time(pid: int) -> float | None:
        import psutil  # never `os.kill(pid, 0)`, which sends Ctrl+C on Windows

        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            return process.create_time()
        except psutil.NoSuchProcess:
            return None
        except psutil.AccessDenied:
            raise PermissionError(pid) from None

    def boot_id() -> str:
        return _system.boot_id()

    def _pid_space() -> str:
        return f"@{_system.machine_id()}"
