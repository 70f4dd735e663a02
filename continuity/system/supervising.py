"""Running a command that others wrote: under a time limit, with bounded output, leaving no process behind."""

from __future__ import annotations

import codecs
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from continuity.structs import Struct
from continuity.system import clock, keeper, programs
from continuity.text import harmless

KEPT_BYTES = 16 << 10
_HELD_BYTES = 8 * KEPT_BYTES  # escapes and progress bars may be most of it
_BEAT = 0.5
_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and movements
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # titles, links and the like
    r"|\x1b[ -/]*[0-~]"
)


class Ran(Struct):
    passed: bool
    code: int  # 128 + N after signal N
    timed_out: bool
    stopped: bool  # by `on_wait`
    output: str  # the end of it, safe to show
    seconds: float


class _Output(threading.Thread):
    """Reads a pipe to its end, and closes it."""

    def __init__(self, pipe: int, echo: Callable[[str], object] | None) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._echo = echo
        self._held = b""

    def run(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with open(self._pipe, "rb", buffering=0) as pipe:
            for data in iter(lambda: pipe.read(1 << 16), b""):
                self._held = (self._held + data)[-_HELD_BYTES:]
                if self._echo:
                    with suppress(OSError, ValueError):  # a closed terminal stops nothing
                        self._echo(decoder.decode(data))

    def end(self) -> str:
        text = _ESCAPES.sub("", _last_lines(self._held, _HELD_BYTES - 1))
        # What a progress bar wrote over is gone from a terminal too.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
        return _last_lines(harmless("\n".join(lines)).encode(), KEPT_BYTES)


def supervise(
    argv: list[str],
    cwd: str,
    env: Mapping[str, str],
    time_limit: float,
    on_wait: Callable[[], bool] | None = None,
    echo: Callable[[str], object] | None = None,
    end_leftovers: bool = True,
) -> Ran:
    """`echo` is called in another thread."""
    request = {"argv": argv, "cwd": os.path.abspath(cwd), "env": dict(env), "end_leftovers": end_leftovers}
    child, output = _start_keeper(echo)
    assert child.stdin
    began = clock.awake()
    deadline = began + time_limit
    try:
        with suppress(OSError):  # the keeper has ended, and its status will say so
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
        finished = _wait(child, deadline, on_wait)
        ended = clock.awake()
    finally:
        with suppress(OSError):
            child.stdin.close()
        code = child.wait()
        if code < 0:  # somebody killed the keeper
            keeper.end_all(child.pid)
            code = 128 - code
        output.join(keeper.PATIENCE)
    timed_out = not finished and ended >= deadline
    return Ran(
        passed=finished and code == 0,
        code=code,
        timed_out=timed_out,
        stopped=not finished and not timed_out,
        output=output.end(),
        seconds=ended - began,
    )


def _start_keeper(echo: Callable[[str], object] | None) -> tuple[subprocess.Popen[bytes], _Output]:
    reading, writing = os.pipe()
    output = _Output(reading, echo)
    output.start()
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", keeper.__name__],
            stdin=subprocess.PIPE,
            stdout=writing,
            stderr=writing,
            **programs.APART,
        )
    finally:
        os.close(writing)
    return child, output


def _wait(child: subprocess.Popen[bytes], deadline: float, on_wait: Callable[[], bool] | None) -> bool:
    """Whether it ended by itself."""
    while clock.awake() < deadline:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0, min(_BEAT, deadline - clock.awake())))
            return True
        if on_wait and not on_wait():
            break
    return False


def _last_lines(data: bytes, most: int) -> str:
    """Whole lines where there are any, since half of a secret would not be known for one."""
    if len(data) > most:
        data = data[-most:]
        rest = data.partition(b"\n")[2]
        if rest.strip():
            data = rest
    return data.decode("utf-8", "ignore")
