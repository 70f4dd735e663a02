"""Who is at the other end of our standard streams, on Windows.

PowerShell reads what it captures in the console's code page. What it does not capture goes straight to whoever
started it, such as an agent, who expects UTF-8. Whoever made the pipe tells the two apart.
"""

from __future__ import annotations

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _QUERY_LIMITED_INFORMATION = 0x1000
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.OpenProcess.restype = ctypes.c_void_p

    def maker(descriptor: int) -> str:
        """The program that made this pipe. Empty if it is no pipe."""
        pid = ctypes.c_ulong()
        try:
            pipe = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        except OSError:
            return ""
        if not _kernel.GetNamedPipeServerProcessId(pipe, ctypes.byref(pid)):
            return ""
        return program_of(pid.value)

    def program_of(pid: int) -> str:
        """Without psutil, which every command would have to load."""
        process = ctypes.c_void_p(_kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid))
        path = ctypes.create_unicode_buffer(1 << 15)
        if process:
            _kernel.QueryFullProcessImageNameW(process, 0, path, ctypes.byref(ctypes.c_ulong(len(path))))
            _kernel.CloseHandle(process)
        return path.value

    def console_encoding() -> str:
        return f"cp{_kernel.GetConsoleOutputCP() or _kernel.GetACP()}"
