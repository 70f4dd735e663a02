"""Front matter: where it is, and its lines, key by key."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from continuity import yamltext
from continuity.bundle import headings
from continuity.bundle.lines import refuse_conflict
from continuity.yamltext import Node, Place

OWN_KEYS = ("format", "status", "verify", "files", "budget", "stamp")
_OWN = re.compile(rf"""\s*+\{{?["']?(?:{"|".join(OWN_KEYS)})["']?\s*[:：]""")
_KEY = re.compile(r"""\s*+(?:[\w.$/-]++(?: [\w.-]++){0,2}|"[^"]*"|'[^']*') *:(?:\s|$)""")
_STAMP = re.compile(r"""["']?stamp["']? *:""", re.IGNORECASE)


@dataclass
class Entry:
    """A key's lines. One with no name holds the comments and blank lines between keys."""

    name: str
    lines: list[str]
    node: Node | None = None


@dataclass
class Front:
    opening: str = ""  # both empty where the text has no front matter
    closing: str = ""
    entries: list[Entry] = field(default_factory=list)

    def get(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    def add(self, entry: Entry) -> None:
        """At the end, but above the stamp, which nobody needs to read."""
        at = next((at for at, old in enumerate(self.entries) if old.name == "stamp"), len(self.entries))
        self.entries.insert(at, entry)

    def render(self, newline: str) -> str:
        inside = "".join(line for entry in self.entries for line in entry.lines)
        if self.opening or not inside:
            return self.opening + inside + self.closing
        return f"---{newline}{inside}---{newline}"


def split(raws: list[str], place: Place) -> tuple[Front, int]:
    """The front matter, and how many lines it takes."""
    start, end = locate(raws, place)
    if not end:
        return Front(), 0
    return Front("".join(raws[:start]), raws[end], _entries(raws[start:end], place, start + 1)), end + 1


def locate(raws: list[str], place: Place) -> tuple[int, int]:
    """The range of lines between the fences; (0, 0) if there are none, or the first `---` is only a rule."""
    top = next((at for at, raw in enumerate(raws) if raw.strip()), 0)
    if not raws or raws[top].rstrip() != "---":
        return 0, 0
    end = next((at for at in range(top + 1, len(raws)) if raws[at].rstrip() in ("---", "...")), 0)
    said = []
    for raw in raws[top + 1 : end or None]:
        if _OWN.match(raw):
            if not end:
                raise place.refuse(top + 1, "the front matter is never closed. End it with a line of `---`.")
            return top + 1, end
        if _names_section(raw):
            return 0, 0
        if not is_filler(raw):
            said.append(raw)
    return (top + 1, end) if end and (not said or _KEY.match(said[0])) else (0, 0)


def is_filler(raw: str) -> bool:
    return raw.lstrip()[:1] in ("", "#")


def _names_section(raw: str) -> bool:
    heading = None if raw[0].islower() else headings.hashes(raw.rstrip()) or headings.label(raw)
    return bool(heading and heading.section)


def _entries(raws: list[str], place: Place, first_line: int) -> list[Entry]:
    for number, raw in enumerate(raws, first_line):
        refuse_conflict(raw, number, place)
    # The stamp is kept from the parser: agents mangle it, and that must not make a bundle unreadable.
    starts: dict[int, tuple[str, Node | None]] = {}
    shown, in_stamp = [], False
    for at, raw in enumerate(raws):
        if _STAMP.match(raw):
            starts[at], in_stamp = ("stamp", None), True
        elif raw[0] not in " \t\r\n#-}]":
            in_stamp = False
        shown.append("#\n" if in_stamp else raw)
    for name, node in yamltext.load("".join(shown), place, first_line).items():
        if node.column or not 0 <= node.line - first_line < len(raws):
            raise place.refuse(node.line, f"`{name}` does not begin its line. Write one key a line, not indented.")
        own = name.lower() if name.lower() in OWN_KEYS else name or "~"
        if own in OWN_KEYS and any(own == other for other, _ in starts.values()):
            raise place.refuse(node.line, f"`{own}` is set twice. Keep one.")
        starts[node.line - first_line] = (own, node)
    edges = [*sorted(starts), len(raws)]
    entries = [Entry("", raws[: edges[0]])]
    for start, end in pairwise(edges):
        name, value = starts[start]
        last = end
        while _is_gap(raws[last - 1], raws[start]):
            last -= 1
        entries += [Entry(name, raws[start:last], value), Entry("", raws[last:end])]
    return entries


def is_block(key_line: str) -> bool:
    """Below `key: |` an indented `#` is text."""
    return bool(re.match(r"[^:]*:\s*[|>]", key_line))


def _is_gap(raw: str, key_line: str) -> bool:
    return is_filler(raw) and (raw[0] == "#" or not raw.strip() or not is_block(key_line))
