"""Our entries in a host's settings file."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.hosts.common import mapping
from continuity.ops.install import shells
from continuity.ops.install.jsontext import JsonText, Pointer
from continuity.ops.install.wiring import Place, Wiring
from continuity.record import Json, Record
from continuity.store import files

UNCHANGED = " Nothing was changed."
_MAX_BYTES = 4 << 20


class Hook(Record):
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
        raise _broken(where, f"this is not valid JSON ({getattr(error, 'msg', error)})") from None
    if document.has_comments and not wiring.comments:
        raise _broken(path, f"it has a comment, which {wiring.title} does not allow there")
    if not isinstance(document.value, dict):
        raise _broken(path, "it must hold one JSON object")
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


class Editor:
    """`hollows`: the text of each empty object or array that was there before us, and is to be there after."""

    def __init__(self, document: JsonText, place: Place, hollows: dict[str, str]) -> None:
        self.document, self.place, self.wiring, self.hollows = document, place, place.wiring, hollows

    def add_hooks(self) -> None:
        """Entries stay where they are, and unchanged ones keep their bytes: a host may trust them by both."""
        while surplus := self._surplus():
            self._remove_hook(surplus[-1])
        command = shells.hook_command(self.wiring.engine, shells.kind(self.wiring))
        for event, options in self.wiring.events.items():
            handler = {"type": "command", **(self.wiring.handler or {}), "command": command}
            handler["timeout"] = options["timeout"]
            found = [hook for hook in our_hooks(self.document.value, self.wiring) if hook.event == event]
            if not found:
                matcher = {"matcher": options["matcher"]} if "matcher" in options else {}
                self._add_group(event, {**matcher, "hooks": [handler]})
            elif found[0].handler != handler:
                self.document.replace(("hooks", event, found[0].group, "hooks", found[0].index), handler)

    def remove_hooks(self) -> None:
        while found := our_hooks(self.document.value, self.wiring):
            self._remove_hook(found[-1])

    def set_status_line(self, wanted: bool) -> None:
        key = self.wiring.status_line
        entry = {"type": "command", "command": shells.status_line_command(shells.kind(self.wiring))}
        if not has_our_status_line(self.document.value, self.wiring):
            if wanted and key not in self.document.value:
                self._append((), entry, key)
        elif not wanted:
            self._remove((key,))
        elif self.document.value[key]["command"] != entry["command"]:
            self.document.replace((key, "command"), entry["command"])

    def _surplus(self) -> list[Hook]:
        found = our_hooks(self.document.value, self.wiring)
        keepers = {hook.event: hook for hook in reversed(found) if is_wired(hook, self.wiring)}
        return [hook for hook in found if keepers.get(hook.event) is not hook]

    def _add_group(self, event: str, group: Json) -> None:
        events = self.document.value.get("hooks", {})
        if not isinstance(events, dict) or not isinstance(events.get(event, []), list):
            raise _broken(self.place.path, f'"hooks" must be an object, and its "{event}" a list')
        if "hooks" not in self.document.value:
            self._append((), {event: [group]}, "hooks")
        elif event not in events:
            self._append(("hooks",), [group], event)
        else:
            self._append(("hooks", event), group)

    def _append(self, pointer: Pointer, value: object, key: str | None = None) -> None:
        if self.document.is_hollow(pointer):
            self.hollows[_name(pointer)] = self.document.source(pointer)
        self.document.append(pointer, value, key)

    def _remove_hook(self, hook: Hook) -> None:
        group: Pointer = ("hooks", hook.event, hook.group)
        alone = len(self.document.value["hooks"][hook.event][hook.group]["hooks"]) == 1
        self._remove(group if alone else (*group, "hooks", hook.index))

    def _remove(self, pointer: Pointer) -> None:
        """Takes along what is there only to hold it."""
        self.document.remove(pointer)
        parent = pointer[:-1]
        if self.document.is_hollow(parent):
            if _name(parent) in self.hollows:
                self.document.set_source(parent, self.hollows.pop(_name(parent)))
            elif parent:
                self._remove(parent)


def is_wired(hook: Hook, wiring: Wiring) -> bool:
    return hook.event in wiring.events and (hook.matcher or None) == wiring.events[hook.event].get("matcher")


def _name(pointer: Pointer) -> str:
    return "/" + "/".join(map(str, pointer))


def _objects(items: object) -> list[tuple[int, Json]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []


def _broken(where: str, cause: str) -> Refused:
    return Refused("broken_settings", f"{where}: {cause}.{UNCHANGED} Mend it and run the command again.")
