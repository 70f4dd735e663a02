"""The host's status-line setting, which lies in the same file as our hooks."""

from __future__ import annotations

from continuity.ops.install import layouts, settings, shells
from continuity.ops.install.layouts import Layout, Place
from continuity.ops.install.plan import Plan
from continuity.ops.install.settings_editor import editing
from continuity.structs import Json
from continuity.untrusted import mapping, text


def is_set(place: Place) -> bool:
    """To ours."""
    return _is_ours(settings.values(place.path, place.host), place.host)


def foreign(places: list[Place]) -> list[str]:
    """The files that set a status line that is not ours."""
    host = places[0].host
    found = []
    for path in layouts.settings_files(places):
        values = settings.values(path, host)
        if host.status_line in values and not _is_ours(values, host):
            found.append(path)
    return found


def add(plan: Plan, place: Place, places: list[Place]) -> None:
    """Unless it would replace or hide the user's own, in any of `places`."""
    host = place.host
    if not host.status_line:
        plan.remark(f"{host.title} has no status line that runs a command.")
        return
    if place.user:
        places = [place]  # one in a project wins over ours, so it is in no danger
    theirs = foreign(places)
    if theirs:
        plan.remark(f"Your own status line in {theirs[0]} stays. It can pipe its input to `continuity statusline`.")
        remove(plan, place)
        return

    key = host.status_line
    command = shells.status_line_command(host)
    with editing(plan, place, "status line") as editor:
        if key not in editor.values:
            editor.append((), {"type": "command", "command": command}, key)
        elif editor.values[key]["command"] != command:
            editor.replace((key, "command"), command)


def remove(plan: Plan, place: Place) -> None:
    if not is_set(place):
        return
    with editing(plan, place, "status line") as editor:
        if _is_ours(editor.values, place.host):
            editor.remove((place.host.status_line,))


def _is_ours(values: Json, host: Layout) -> bool:
    entry = mapping(values.get(host.status_line))
    return shells.is_status_line(text(entry.get("command")))
