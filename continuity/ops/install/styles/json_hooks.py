"""Hooks as entries of a JSON settings file: `hooks.<event>[].hooks[].command`."""

from __future__ import annotations

from collections.abc import Iterator

from continuity.hosts.setup import Hook
from continuity.ops.install import settings, shells
from continuity.ops.install.jsontext import Pointer
from continuity.ops.install.layouts import Layout, Place
from continuity.ops.install.plan import Plan
from continuity.ops.install.settings_editor import Editor, editing
from continuity.structs import Json, Struct
from continuity.untrusted import mapping, text


class _Options(Struct):
    """A host's `installer_options`."""

    timeout: int  # in the host's unit
    timeouts: Json | None = None  # where it differs, by the kind of event
    matchers: Json | None = None  # by the kind of event
    handler: Json | None = None  # further keys of each hook


def add(plan: Plan, place: Place) -> None:
    with editing(plan, place, f"hooks for {place.host.title}") as editor:
        add_hooks(editor, place)


def remove(plan: Plan, place: Place) -> None:
    with editing(plan, place, f"our entries for {place.host.title}") as editor:
        remove_hooks(editor, place.host)


def installed(place: Place, text: str | None) -> list[Hook]:
    document = settings.parse(text, place.path, place.host)
    return _our_hooks(document.value, place.host)


def neighbours(host: Layout, path: str, event: str) -> list[str]:
    found = []
    for hook in _all_hooks(settings.values(path, host), host):
        if hook.event == event and not shells.is_hook(hook.command, host.engine):
            found.append(hook.command or str(mapping(hook.handler).get("type")))
    return found


def add_hooks(editor: Editor, place: Place) -> None:
    """Entries stay where they are, and unchanged ones keep their bytes: a host may trust them by both."""
    host = place.host
    for hook in reversed(_surplus(editor.values, host)):
        _remove_hook(editor, hook)
    present = {hook.event: hook for hook in _our_hooks(editor.values, host)}
    for event in host.events:
        handler = _handler(host, event)
        if event not in present:
            _add_group(editor, place, event, handler)
        elif present[event].handler != handler:
            editor.replace(_pointer(present[event]), handler)


def remove_hooks(editor: Editor, host: Layout) -> None:
    for hook in reversed(_our_hooks(editor.values, host)):
        _remove_hook(editor, hook)


def _options(host: Layout) -> _Options:
    return _Options(**mapping(host.installer_options))


def _handler(host: Layout, event: str) -> Json:
    options = _options(host)
    kind = host.events[event]
    return {
        "type": "command",
        **mapping(options.handler),
        "command": shells.command_for(host),
        "timeout": mapping(options.timeouts).get(kind, options.timeout),
    }


def _matcher(host: Layout, event: str) -> str | None:
    return mapping(_options(host).matchers).get(host.events[event])


def _all_hooks(values: Json, host: Layout) -> Iterator[Hook]:
    for event, groups in mapping(values.get("hooks")).items():
        for number, group in _objects(groups):
            matcher = group.get("matcher") or None
            wired = event in host.events and matcher == _matcher(host, event)
            for index, handler in _objects(group.get("hooks")):
                yield Hook(
                    event=event,
                    command=text(handler.get("command")),
                    wired=wired,
                    position=(number, index),
                    matcher=matcher,
                    handler=handler,
                )


def _objects(items: object) -> Iterator[tuple[int, Json]]:
    """Each with its place in the list, which may hold other things too."""
    if not isinstance(items, list):
        return
    for index, item in enumerate(items):
        if isinstance(item, dict):
            yield index, item


def _our_hooks(values: Json, host: Layout) -> list[Hook]:
    return [hook for hook in _all_hooks(values, host) if shells.is_hook(hook.command, host.engine)]


def _surplus(values: Json, host: Layout) -> list[Hook]:
    """All of ours but the first sound one for each event."""
    covered = set()
    surplus = []
    for hook in _our_hooks(values, host):
        if hook.wired and hook.event not in covered:
            covered.add(hook.event)
        else:
            surplus.append(hook)
    return surplus


def _add_group(editor: Editor, place: Place, event: str, handler: Json) -> None:
    group: Json = {}
    matcher = _matcher(place.host, event)
    if matcher:
        group["matcher"] = matcher
    group["hooks"] = [handler]

    events = editor.values.get("hooks", {})
    if not isinstance(events, dict) or not isinstance(events.get(event, []), list):
        raise settings.broken(place.path, f'"hooks" must be an object, and its "{event}" a list')
    if "hooks" not in editor.values:
        editor.append((), {event: [group]}, "hooks")
    elif event not in events:
        editor.append(("hooks",), [group], event)
    else:
        editor.append(("hooks", event), group)


def _pointer(hook: Hook) -> Pointer:
    group, index = hook.position
    return ("hooks", hook.event, group, "hooks", index)


def _remove_hook(editor: Editor, hook: Hook) -> None:
    """With its group, if it is alone there. Only the positions of later hooks change."""
    group = hook.position[0]
    members = editor.values["hooks"][hook.event][group]["hooks"]
    if len(members) == 1:
        editor.remove(("hooks", hook.event, group))
    else:
        editor.remove(_pointer(hook))
