"""Putting our entries into one settings file, and taking them out."""

from __future__ import annotations

from continuity.ops.install import settings, shells
from continuity.ops.install.jsontext import JsonText, Pointer
from continuity.ops.install.settings import Hook
from continuity.ops.install.wiring import Place
from continuity.structs import Json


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
            found = [hook for hook in settings.our_hooks(self.document.value, self.wiring) if hook.event == event]
            if not found:
                matcher = {"matcher": options["matcher"]} if "matcher" in options else {}
                self._add_group(event, {**matcher, "hooks": [handler]})
            elif found[0].handler != handler:
                self.document.replace(("hooks", event, found[0].group, "hooks", found[0].index), handler)

    def remove_hooks(self) -> None:
        while found := settings.our_hooks(self.document.value, self.wiring):
            self._remove_hook(found[-1])

    def set_status_line(self, wanted: bool) -> None:
        key = self.wiring.status_line
        entry = {"type": "command", "command": shells.status_line_command(shells.kind(self.wiring))}
        if not settings.has_our_status_line(self.document.value, self.wiring):
            if wanted and key not in self.document.value:
                self._append((), entry, key)
        elif not wanted:
            self._remove((key,))
        elif self.document.value[key]["command"] != entry["command"]:
            self.document.replace((key, "command"), entry["command"])

    def _surplus(self) -> list[Hook]:
        found = settings.our_hooks(self.document.value, self.wiring)
        keepers = {hook.event: hook for hook in reversed(found) if settings.is_wired(hook, self.wiring)}
        return [hook for hook in found if keepers.get(hook.event) is not hook]

    def _add_group(self, event: str, group: Json) -> None:
        events = self.document.value.get("hooks", {})
        if not isinstance(events, dict) or not isinstance(events.get(event, []), list):
            raise settings.broken(self.place.path, f'"hooks" must be an object, and its "{event}" a list')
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


def _name(pointer: Pointer) -> str:
    return "/" + "/".join(map(str, pointer))
