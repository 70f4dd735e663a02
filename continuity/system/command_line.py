"""What another process was started with."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from itertools import dropwhile

import psutil

from continuity.structs import Struct

_INTERPRETERS = ("node", "nodejs", "bun", "sh")


class Started(Struct):
    program: str  # as it was typed, then where that lies
    words: list[str]
    folder: str
    environment: dict[str, str]


def of(pid: int) -> Started | None:
    """None if that cannot be seen, as when it has written a title over its arguments."""
    try:
        process = psutil.Process(pid)
        program, *words = process.cmdline()
        folder = process.cwd()
        environment = process.environ()
        place = _place(process)
    except (psutil.Error, OSError, ValueError):
        return None
    if _name(program) in _INTERPRETERS:
        script = list(dropwhile(lambda word: word.startswith("-"), words))
        if not script:
            return None
        program, *words = script
        place = os.path.realpath(os.path.join(folder, program))
    if words and not any(words):
        return None
    return Started(program=f"{program} {place}", words=words, folder=folder, environment=environment)


def all_named(name: str) -> list[Started]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if _name(process.name()) == name:
                found.append(of(process.pid))
    return list(filter(None, found))


def _place(process: psutil.Process) -> str:
    if sys.platform == "win32":  # psutil asks in a way that Wine lacks
        from continuity.system import pipes

        return pipes.program_of(process.pid)
    return process.exe()


def _name(program: str) -> str:
    return os.path.basename(program).lower().removesuffix(".exe")
