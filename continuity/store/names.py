"""Lines' names: any script, as long as every file system that a team may use can hold it."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.store.paths import Store

_DEVICES = ("con", "prn", "aux", "nul", "conin$", "conout$", *(f"{p}{n}" for p in ("com", "lpt") for n in range(10)))
_MAX_BYTES = 120


def fold(name: str) -> str:
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


def fault(name: str) -> str:
    """Why a line cannot have this name; empty if it can."""
    import unicodedata

    unseen = (char for char in name if not char.isprintable() and char not in "\u200c\u200d\u3000")
    if not name or len(name.encode("utf-8", "replace")) > _MAX_BYTES:
        return f"a name has 1 to {_MAX_BYTES} bytes"
    if any(unicodedata.category(char) != "Cn" for char in unseen) or not set(name).isdisjoint('/\\:*?"<>|'):
        return 'a name has no control character and none of / \\ : * ? " < > |'
    if name[0] in ".-" or name[-1] == "." or name != name.strip():
        return "a name neither starts with a dot, dash or space, nor ends with a dot or space"
    return "Windows reserves it" if fold(name).partition(".")[0].rstrip() in _DEVICES else ""


def listed(store: Store, folder: str = "lines") -> list[str]:
    try:
        entries = os.listdir(store.path(folder))
    except FileNotFoundError:
        return []
    return sorted((entry[:-3] for entry in entries if entry.endswith(".md") and entry[0] != "."), key=fold)


def same(names: list[str], name: str) -> str:
    """The one of `names` that `name` spells, or an empty string."""
    folded = fold(name)
    matches = [name] if name in names else [known for known in names if fold(known) == folded]
    return matches[0] if len(matches) == 1 else ""


def same_or_begun(names: list[str], name: str) -> str:
    """The one of `names` that `name` spells or starts, or an empty string. Refuses if it starts several."""
    found = same(names, name)
    if found or not name:
        return found
    starts = [known for known in names if fold(known).startswith(fold(name))]
    if len(starts) > 1:
        raise Refused("ambiguous_line", f"{name!r} fits several lines: {', '.join(starts)}. Give the whole name.")
    return next(iter(starts), "")


def resolve(store: Store, name: str, *, prefix: bool = False) -> str:
    names = listed(store)
    found = same(names, name)
    if prefix:
        found = same_or_begun(names, name)
    if found:
        return found
    choices = f"The lines are: {', '.join(names)}. Give one in full, or" if names else "There is none yet:"
    raise Refused(
        "unknown_line",
        f'No line is named {name!r}. {choices} open one with `continuity handoff LINE --goal "..." --next "..."`.',
    )


def existing_or_new(store: Store, name: str) -> str:
    import unicodedata

    if found := same(listed(store), name):
        return found
    if why := fault(name):
        raise Refused("bad_line_name", f"A line cannot be named {name!r}: {why}. Choose another name.")
    return unicodedata.normalize("NFC", name)
