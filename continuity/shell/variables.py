"""Variables that a command line itself sets to paths, so that they cannot turn into a flag."""

from __future__ import annotations

import re

from continuity.shell.posix import Step, Words

_ALWAYS_PATHS = ("HOME", "PWD")
_ANY_FILES = "./*"


def holding_paths(steps: list[Step]) -> set[str]:
    plain = set(_ALWAYS_PATHS)
    unknown = set()
    for step in steps:
        for name, values in _set_by(step.words):
            if values and not step.expands and all(map(_is_a_path, values)):
                plain.add(name)
            else:
                unknown.add(name)
    return plain - unknown


def _set_by(words: Words) -> list[tuple[str, Words]]:
    """Each variable with its values; with none if they are not in the line."""
    match words:
        case ("for", name, *rest):
            return [(name, tuple(rest[1:]))]
        case ("read", *names):
            return [(name, ()) for name in names]
        case ("printf", "-v", name, *_):
            return [(name, ())]
    found: list[tuple[str, Words]] = []
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            break
        found.append((name, (value,)))
    return found


def _is_a_path(value: str) -> bool:
    return value.split() == [value] and not value.startswith("-")


def filled_in(step: Step, names: set[str]) -> Step:
    """With a pattern of files in place of each of these variables."""

    def fill(found: re.Match[str]) -> str:
        if found[1].strip("{}") in names:
            return _ANY_FILES
        return found[0]

    words = tuple(re.sub(r"\$(\w+|\{\w+\})", fill, word) for word in step.words)
    expands = not set("${").isdisjoint("".join(words))
    return Step(words=words, targets=step.targets, expands=expands)
