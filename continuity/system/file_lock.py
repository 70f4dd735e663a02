"""A lock on a file, which ends with its process. Importing `filelock` would be a fifth of the cost of sealing."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_POLL = 0.01

if sys.platform == "win32":

    @contextmanager
    def held(path: str, patience: float) -> Iterator[None]:
        import filelock

        with filelock.FileLock(path).acquire(timeout=patience, poll_interval=_POLL):
            yield

    @contextmanager
    def folder_held(folder: str, patience: float) -> Iterator[None]:
        with held(os.path.join(folder, ".lock"), patience):
            yield

else:
    import fcntl

    @contextmanager
    def held(path: str, patience: float) -> Iterator[None]:
        """Raises `TimeoutError`. The file stays: deleting it would admit a second holder."""
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644)
        try:
            deadline = time.monotonic() + patience
            while not _take(descriptor):
                if time.monotonic() >= deadline:
                    raise TimeoutError(path)
                time.sleep(_POLL)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def folder_held(folder: str, patience: float) -> Iterator[None]:
        """It needs no right to write, and leaves no file. NFS cannot lock a folder, and there this does nothing."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def _take(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
