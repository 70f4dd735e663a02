"""Lines' names: any script, as long as every file system that a team may use can hold it."""

from __future__ import annotations

import os

from continuity.errors import Refused

_DEVICES = ("con", "prn", "aux", "nul", "conin$", "conout$", *(f"{p}{n}" for p in ("com", "lpt") for n in range(10)))
MAX_BYTES = 120


def fold(name: str) -> str:
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


def fault(name: str) -> str:
    """Why a line cannot have this name; empty if it can."""
    import unicodedata

    unseen = (char for char in name if not char.isprintable() and char not in "\u200c\u200d\u3000")
    if not name or len(name.encode("utf-8", "replace")) > MAX_BYTES:
        return f"a name has 1 to {MAX_BYTES} bytes"
    if any(unicodedata.category(char) != "Cn" for char in unseen) or not set(name).isdisjoint('/\\:*?"<>|'):
        return 'a name has no control character and none of / \\ : * ? " < > |'
    if name[0] in ".-" or name[-1] == "." or name != name.strip():
        return "a name neither starts with a dot, dash or space, nor ends with a dot or space"
    if fold(name).partition(".")[0].rstrip() in _DEVICES:
        return "Windows reserves it"
    return ""


def in_folder(folder: str) -> list[str]:
    try:
        entries = os.listdir(folder)
    except FileNotFoundError:
        return []
    found = (entry.removesuffix(".md") for entry in entries if entry.endswith(".md") and entry[0] != ".")
    return sorted(found, key=fold)


def same(known: list[str], name: str) -> str:
    """The one of `known` that `name` spells, or an empty string."""
    if name in known:
        return name
    folded = fold(name)
    matches = [other for other in known if fold(other) == folded]
    if len(matches) == 1:
        return matches[0]
    return ""


def same_or_begun(known: list[str], name: str) -> str:
    """The one of `known` that `name` spells or, failing that, begins; else an empty string."""
    found = same(known, name)
    if found:
        return found
    begun = [other for other in known if name and fold(other).startswith(fold(name))]
    if len(begun) > 1:
        raise Refused("ambiguous_line", f"{name!r} fits several lines: {', '.join(begun)}. Give the whole name.")
    return next(iter(begun), "")


def resolve(known: list[str], name: str, *, prefix: bool = False) -> str:
    found = same(known, name)
    if prefix:
        found = same_or_begun(known, name)
    if found:
        return found
    choices = "There is none yet:"
    if known:
        choices = f"The lines are: {', '.join(known)}. Give one in full, or"
    raise Refused(
        "unknown_line",
        f'No line is named {name!r}. {choices} open one with `continuity handoff LINE --goal "..." --next "..."`.',
    )


def existing_or_new(known: list[str], name: str) -> str:
    import unicodedata

    found = same(known, name)
    if found:
        return found
    why = fault(name)
    if why:
        raise Refused("bad_line_name", f"A line cannot be named {name!r}: {why}. Choose another name.")
    return unicodedata.normalize("NFC", name)
