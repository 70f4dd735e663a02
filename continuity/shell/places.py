"""Where a command line writes, as far as its words say. Paths are from the folder that it starts in."""

from __future__ import annotations

import os
from itertools import takewhile

from continuity.shell.posix import CLOSE, FILE_CHANGERS, FOLDER_OPTIONS, OPEN, Step, Words, has_flag, operands
from continuity.system import native_path

_CHANGE_LAST_OPERAND = ("cp", "install", "ln", "rsync")
_TAKE_FOLDER_WITH_C = ("continuity", "git", "go", "make", "ninja", "pnpm", "tar")


class _Shell:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.previous = folder
        self.pushed: list[str] = []

    def path(self, typed: str) -> str:
        return os.path.join(self.folder, native_path(os.path.expanduser(os.path.expandvars(typed))))

    def follow(self, words: Words) -> None:
        wanted = next(iter(operands(words[1:])), "~")
        folder = self.path(wanted)
        if words[0] == "pushd":
            self.pushed.append(self.folder)
        if words[0] == "popd":
            if not self.pushed:
                return
            folder = self.pushed.pop()
        if wanted == "-":
            folder = self.previous
        self.previous = self.folder
        self.folder = os.path.normpath(folder)[:4096]


def written(steps: list[Step]) -> tuple[list[str], tuple[str, ...]]:
    """The files that output is redirected to; and the other files and folders in which it may write."""
    targets: list[str] = []
    places = []
    shells = [_Shell("")]
    for step in steps:
        shell = shells[-1]
        targets += map(shell.path, step.targets)
        if step.words == OPEN:
            shells.append(_Shell(shell.folder))
        elif step.words == CLOSE and len(shells) > 1:
            shells.pop()
        elif step.words[:1] in (("cd",), ("pushd",), ("popd",)):
            shell.follow(step.words)
        elif step.writes:
            places.append(shell.folder)
            places += map(shell.path, _named(step.words))
    return targets, tuple(dict.fromkeys(place for place in places if place not in ("", os.curdir)))


def _named(words: Words) -> list[str]:
    while words and "=" in words[0]:
        words = words[1:]
    if not words:
        return []
    name = words[0]
    arguments = words[1:]
    return _folders(name, arguments) + _changed(name, arguments)


def _changed(name: str, arguments: Words) -> list[str]:
    if name not in FILE_CHANGERS:
        return []
    if name in ("perl", "sed") and not has_flag(arguments, "i", ("--in-place",)):
        return []
    if name in ("cp", "install", "ln") and "-t" in arguments[:-1]:
        return [arguments[arguments.index("-t") + 1]]
    if name in _CHANGE_LAST_OPERAND:
        return operands(arguments)[-1:]
    if name == "find":
        return list(takewhile(lambda word: not word.startswith("-"), arguments))
    return operands(arguments)


def _folders(name: str, arguments: Words) -> list[str]:
    found = []
    for word, following in zip(arguments, (*arguments[1:], ""), strict=False):
        option, equals, value = word.partition("=")
        if option not in FOLDER_OPTIONS or (option == "-C" and name not in _TAKE_FOLDER_WITH_C):
            continue
        if equals:
            found.append(value)
        else:
            found.append(following)
    return found
