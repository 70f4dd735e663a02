"""The host's `/handoff` command."""

from __future__ import annotations

import re
import zlib
from typing import Literal

from continuity.errors import Refused
from continuity.ops.install import exclude
from continuity.ops.install.layouts import Layout, Place
from continuity.ops.install.plan import Plan
from continuity.store import paths

_MARK = "Written by continuity install, which leaves it alone once you edit it."


def add(plan: Plan, place: Place, places: list[Place], language: str) -> bool:
    """False if the user has a command of that name in any of `places`, which ours would replace or hide."""
    name = _name(place.host)
    theirs = _users_own(plan, [place, *places])
    if theirs:
        plan.remark(f"{theirs} is your own {name}, so ours is not added.")
        remove(plan, place)
        return False
    path = _path(place)
    plan.write(path, _text(place.host, language), name)
    if not place.user and not exclude.is_tracked(path) and exclude.is_exposed(path):
        exclude.add(plan, path)
    return True


def remove(plan: Plan, place: Place) -> None:
    path = _path(place)
    if _whose(plan, path) == "ours":
        plan.discard(path, _name(place.host))
    if not place.user:
        exclude.remove(plan, path)


def _path(place: Place) -> str:
    return place.file(place.host.slash["path"])


def _name(host: Layout) -> str:
    typed: str = host.slash["typed"]
    return typed.split()[0]


def _text(host: Layout, language: str) -> str:
    template = paths.shipped("templates", language, "slash-handoff.md")
    with open(template, encoding="utf-8") as file:
        body = file.read().replace("{{ arguments }}", host.slash["arguments"])
    frame: str = host.slash["frame"]
    unmarked = frame.format(mark="", body=body)
    return frame.format(mark=_mark(unmarked), body=body)


def _mark(unmarked: str) -> str:
    return f"{_MARK} {zlib.crc32(unmarked.encode()):08x}"


def _users_own(plan: Plan, places: list[Place]) -> str:
    for place in places:
        rivals = map(place.file, place.host.slash["rivals"])
        for path in (_path(place), *rivals):
            if _whose(plan, path) == "theirs":
                return path
    return ""


def _whose(plan: Plan, path: str) -> Literal["ours", "theirs", "missing"]:
    try:
        text = plan.read(path)
    except (Refused, OSError):
        return "theirs"
    if text is None:
        return "missing"
    text = text.replace("\r\n", "\n")
    mark = re.search(rf"{re.escape(_MARK)} \w+", text)
    if mark and mark[0] == _mark(text.replace(mark[0], "", 1)):
        return "ours"
    return "theirs"
