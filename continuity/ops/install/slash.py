"""The host's `/handoff` command."""

from __future__ import annotations

import re
import zlib

from continuity.errors import Refused
from continuity.ops.install import exclude
from continuity.ops.install.plan import Plan
from continuity.ops.install.wiring import Place
from continuity.store import paths

_MARK = "Written by continuity install, which leaves it alone once you edit it."


def path(place: Place) -> str:
    return place.file(place.wiring.slash["path"])


def add(plan: Plan, place: Place, beside: Place, language: str) -> bool:
    """False if the user has a command of that name, here or `beside`, which ours would replace or hide."""
    slash = place.wiring.slash
    name = slash["typed"].split()[0]
    for file in (each.file(rival) for each in (place, beside) for rival in (slash["path"], *slash["rivals"])):
        if _whose(plan, file) == "theirs":
            plan.remark(f"{file} is your own {name}, so ours is not added.")
            remove(plan, place)
            return False
    with open(paths.shipped("templates", language, "slash-handoff.md"), encoding="utf-8") as template:
        body = template.read().replace("{{ arguments }}", slash["arguments"])
    plan.write(
        path(place), slash["frame"].format(mark=_mark(slash["frame"].format(mark="", body=body)), body=body), name
    )
    if not place.user and not exclude.is_tracked(path(place)) and exclude.is_exposed(path(place)):
        exclude.add(plan, path(place))
    return True


def remove(plan: Plan, place: Place) -> None:
    if _whose(plan, path(place)) == "ours":
        plan.write(path(place), "", place.wiring.slash["typed"].split()[0], empty=True)
    if not place.user:
        exclude.remove(plan, path(place))


def _mark(unmarked: str) -> str:
    return f"{_MARK} {zlib.crc32(unmarked.encode()):08x}"


def _whose(plan: Plan, file: str) -> str:
    """ours, theirs, or empty if there is no such file."""
    try:
        text = plan.read(file)
    except (Refused, OSError):
        return "theirs"
    if text is None:
        return ""
    text = text.replace("\r\n", "\n")
    mark = re.search(rf"{re.escape(_MARK)} \w+", text)
    return "ours" if mark and mark[0] == _mark(text.replace(mark[0], "", 1)) else "theirs"
