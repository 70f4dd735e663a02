"""What only Windows can tell or do, and neither psutil nor the standard library asks of it."""

from __future__ import annotations

import os
import sys

assert sys.platform == "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes

_BOOT_KEY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters"
_MACHINE_KEY = r"SOFTWARE\Microsoft\Cryptography"

_WRITE = 0x2  # for a folder, to add a file
_APPEND_ONLY = 0x120194
_SHARE_ALL = 0x7
_OPEN_EXISTING = 3
_OPEN_ALWAYS = 4
_FOLDERS_TOO = 0x2000000
_SHARING_VIOLATION = 32

_QUERY_INFORMATION = 0x400
_EXTENDED_LIMITS = 9
_BREAKAWAY_OK = 0x800
_KILL_ON_CLOSE = 0x2000

_loaded: list[ctypes.WinDLL] = []


def boot_id() -> str:
    """A count of starts. psutil's `boot_time` would move whenever the clock is set."""
    return _setting(_BOOT_KEY, "BootId")


def machine_id() -> str:
    return _setting(_MACHINE_KEY, "MachineGuid")


def _setting(path: str, name: str) -> str:
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path, access=winreg.KEY_READ | winreg.KEY_WOW64_64KEY) as key:
            return str(winreg.QueryValueEx(key, name)[0])
    except OSError:
        return ""


def awake() -> float:
    """`time.monotonic` counts sleep here."""
    import ctypes

    ticks = ctypes.c_uint64()
    _kernel().QueryUnbiasedInterruptTime(ctypes.byref(ticks))
    return ticks.value / 10_000_000


def may_write(path: str) -> bool:
    """`os.access` ignores access lists, by which sandboxes work. A file that is merely in use is allowed."""
    try:
        _close(_open(path, _WRITE, _OPEN_EXISTING))
    except OSError as error:
        return error.winerror == _SHARING_VIOLATION
    return True


def open_for_appending(path: str) -> int:
    """Python only imitates appending, so a child that inherited its file would write where it last stopped."""
    import msvcrt

    return msvcrt.open_osfhandle(_open(path, _APPEND_ONLY, _OPEN_ALWAYS), os.O_APPEND | os.O_NOINHERIT)


def is_in_a_job(pid: int) -> bool:
    import ctypes

    process = _kernel().OpenProcess(_QUERY_INFORMATION, False, pid)
    _require(process)
    answer = ctypes.c_int()
    try:
        _require(_kernel().IsProcessInJob(ctypes.c_void_p(process), None, ctypes.byref(answer)))
    finally:
        _close(process)
    return bool(answer.value)


def take_descendants_along() -> None:
    """They end when this process does, however that comes. A runner can still break away."""
    import ctypes

    class Limits(ctypes.Structure):
        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", ctypes.c_uint32),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", ctypes.c_uint32),
            ("affinity", ctypes.c_size_t),
            ("classes", ctypes.c_uint32 * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    limits = Limits(flags=_KILL_ON_CLOSE | _BREAKAWAY_OK)
    job = ctypes.c_void_p(_kernel().CreateJobObjectW(None, None))
    _require(_kernel().SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)))
    _require(_kernel().AssignProcessToJobObject(job, ctypes.c_void_p(_kernel().GetCurrentProcess())))


def _open(path: str, rights: int, disposition: int) -> int:
    import ctypes

    handle: int = _kernel().CreateFileW(path, rights, _SHARE_ALL, None, disposition, _FOLDERS_TOO, None)
    _require(handle != ctypes.c_void_p(-1).value)
    return handle


def _close(handle: int) -> None:
    import ctypes

    _kernel().CloseHandle(ctypes.c_void_p(handle))


def _require(succeeded: object) -> None:
    import ctypes

    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def _kernel() -> ctypes.WinDLL:
    """Loaded late: a hook outside any store needs none of it."""
    import ctypes

    if not _loaded:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        for name in ("CreateFileW", "CreateJobObjectW", "GetCurrentProcess", "OpenProcess"):
            getattr(kernel, name).restype = ctypes.c_void_p
        _loaded.append(kernel)
    return _loaded[0]
