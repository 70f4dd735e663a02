"""Reading a host's settings file, and finding our entries in it."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.ops.install import shells
from continuity.ops.install.jsontext import JsonText
from continuity.ops.install.wiring import Place, Wiring
from continuity.store import files
from continuity.structs import Json, Struct
from continuity.untrusted import mapping

UNCHANGED = " Nothing was changed."
_MAX_BYTES = 4 << 20


class Hook(Struct):
    event: str
    group: int
    index: int
    matcher: object
    handler: Json
    ours: bool


def read(path: str) -> str | None:
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path):
        raise Refused("not_a_file", f"{path} is not a file. Move it away.")
    return files.read_text(path, _MAX_BYTES)


def parse(text: str | None, path: str, wiring: Wiring) -> JsonText:
    """No file, or a blank one, is an empty object."""
    try:
        document = JsonText("{}\n" if is_blank(text) else text or "")
    except (ValueError, RecursionError) as error:
        where = f"{path}:{getattr(error, 'lineno', 1)}"
        raise broken(where, f"this is not valid JSON ({getattr(error, 'msg', error)})") from None
    if document.has_comments and not wiring.comments:
        raise broken(path, f"it has a comment, which {wiring.title} does not allow there")
    if not isinstance(document.value, dict):
        raise broken(path, "it must hold one JSON object")
    return document


def is_blank(text: str | None) -> bool:
    return not (text or "").strip("\ufeff \t\r\n")


def values(path: str, wiring: Wiring) -> Json:
    """What any of the host's settings files says; nothing if it is missing or broken."""
    try:
        if path.endswith(".toml"):
            import tomllib

            return tomllib.loads((read(path) or "").removeprefix("\ufeff"))
        return parse(read(path), path, wiring).value
    except (Refused, OSError, ValueError):
        return {}


def hooks(settings: Json, wiring: Wiring) -> list[Hook]:
    return [
        Hook(
            event=event,
            group=number,
            index=index,
            matcher=group.get("matcher"),
            handler=handler,
            ours=shells.is_hook(handler.get("command"), wiring.engine),
        )
        for event, groups in mapping(settings.get("hooks")).items()
        for number, group in _objects(groups)
        for index, handler in _objects(group.get("hooks"))
    ]


def our_hooks(settings: Json, wiring: Wiring) -> list[Hook]:
    return [hook for hook in hooks(settings, wiring) if hook.ours]


def hooked(places: list[Place]) -> list[Place]:
    return [place for place in places if our_hooks(values(place.path, place.wiring), place.wiring)]


def mentions_us(path: str) -> bool:
    """For a file that may be broken: one that holds nothing of ours is none of our business."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return any((b" -I -S " in row and b"launch.py" in row) or b"-m continuity statusline" in row for row in file)


def has_our_status_line(settings: Json, wiring: Wiring) -> bool:
    return shells.is_status_line(mapping(settings.get(wiring.status_line)).get("command"))


def foreign_status_lines(places: list[Place]) -> list[str]:
    """The files that set a status line that is not ours."""
    return [
        path
        for place in places
        for path in place.all_settings()
        if place.wiring.status_line in (found := values(path, place.wiring))
        and not has_our_status_line(found, place.wiring)
    ]


def is_wired(hook: Hook, wiring: Wiring) -> bool:
    return hook.event in wiring.events and (hook.matcher or None) == wiring.events[hook.event].get("matcher")


def _objects(items: object) -> list[tuple[int, Json]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []


def broken(where: str, cause: str) -> Refused:
    return Refused("broken_settings", f"{where}: {cause}.{UNCHANGED} Mend it and run the command again.")
