"""Writing and deleting files, where systems differ in it."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_READER_PATIENCE = 5.0


def replace(source: str, target: str, before_each_try: Callable[[], object] | None = None) -> None:
    """On Windows any reader of either file is in the way, be it an editor, an indexer or a hook of ours."""
    deadline = time.monotonic() + _READER_PATIENCE
    while True:
        if before_each_try:
            before_each_try()
        try:
            os.replace(source, target)
            return
        except OSError as error:
            if not is_in_use(error):
                raise
            if time.monotonic() > deadline:
                raise PermissionError(errno.EACCES, "another program has it open, or it is read-only", target) from None
        time.sleep(0.02)


if sys.platform == "win32":
    from continuity.system import windows

    HOME_VARIABLE = "USERPROFILE"
    open_for_appending = windows.open_for_appending

    def is_in_use(error: OSError) -> bool:
        """Windows does not always tell that from a lack of permission."""
        return isinstance(error, PermissionError)

    def is_broken_pipe(error: OSError) -> bool:
        return error.errno in (errno.EPIPE, errno.EINVAL) and not error.filename

    def remove(path: str) -> None:
        """Even a read-only file, as git's packs are."""
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)

    def is_executable(st_mode: int) -> bool:
        """Python makes that bit up from a file's name. Git does not."""
        return False

    def changed_at(info: os.stat_result) -> float:
        return max(info.st_mtime, info.st_ctime)  # which is when it was made

else:
    HOME_VARIABLE = "HOME"

    def open_for_appending(path: str) -> int:
        return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)

    def is_in_use(error: OSError) -> bool:
        return False

    def is_broken_pipe(error: OSError) -> bool:
        return isinstance(error, BrokenPipeError)

    def remove(path: str) -> None:
        os.unlink(path)

    def is_executable(st_mode: int) -> bool:
        return bool(st_mode & stat.S_IXUSR)

    def changed_at(info: os.stat_result) -> float:
        return info.st_ctime  # a move or a copy keeps `st_mtime`
