"""Running a program on our own terminal as a shell would, so that its user cannot tell that we stand in between."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.system import programs

INTERRUPTED = 128 + signal.SIGINT


def has_terminal() -> bool:
    """False too once it has been closed."""
    return os.isatty(0) and os.isatty(1)


if sys.platform == "win32":

    def run(argv: list[str], folder: str, environment: dict[str, str]) -> int:
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            return programs.start(argv, environment, cwd=folder).wait()
        finally:
            signal.signal(signal.SIGINT, before)

    def got_signal_too(number: int) -> bool:
        """Whether our children had a signal from the terminal when we did."""
        return number == signal.SIGINT

    def discard_keys() -> None:
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()

else:
    import termios

    def run(argv: list[str], folder: str, environment: dict[str, str]) -> int:
        """Its exit status, as a shell gives it. A hangup ends us, and reaches the program by itself."""
        terminated = []
        with _modes_kept(), _handlers_kept():
            # Unlike an ignored signal, a handled one is not inherited.
            signal.signal(signal.SIGINT, lambda number, frame: None)
            signal.signal(signal.SIGQUIT, lambda number, frame: None)
            child = programs.start(argv, environment, cwd=folder)

            def pass_on(number: int, frame: object) -> None:
                terminated.append(number)
                with suppress(ProcessLookupError):
                    os.kill(child.pid, number)

            signal.signal(signal.SIGTERM, pass_on)
            child.returncode = _wait(child.pid)
        if terminated:
            return 128 + signal.SIGTERM
        if child.returncode < 0:
            return 128 - child.returncode
        return child.returncode

    def got_signal_too(number: int) -> bool:
        if number in (signal.SIGINT, signal.SIGQUIT):
            with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
                return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
        return False

    def discard_keys() -> None:
        """Those that were typed, and that nothing has read."""
        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)

    def _wait(pid: int) -> int:
        while True:
            _, status = os.waitpid(pid, os.WUNTRACED)
            if not os.WIFSTOPPED(status):
                return os.waitstatus_to_exitcode(status)
            _stop_with(pid)

    def _stop_with(pid: int) -> None:
        """A program may stop only itself on Ctrl-Z, but the shell takes the terminal back only once we have stopped."""
        import psutil

        time.sleep(0.1)  # if the whole job was stopped, this is after `fg`, and the program is just going on
        if psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            os.killpg(os.getpgrp(), signal.SIGTSTP)
            os.kill(pid, signal.SIGCONT)  # where there is no shell to do it, that stopped nothing

    @contextmanager
    def _handlers_kept() -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
        before = {number: signal.getsignal(number) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def _modes_kept() -> Iterator[None]:
        """A program that crashes leaves the terminal raw. A shell mends that only if it saw the crash."""
        modes = termios.tcgetattr(0)
        try:
            yield
        finally:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSADRAIN, modes)
