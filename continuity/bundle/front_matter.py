"""Front matter: where it is, and its lines, key by key."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from continuity import yamltext
from continuity.bundle import headings
from continuity.bundle.markdown import refuse_conflict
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
        for entry in self.entries:
            if entry.name == name:
                return entry
        return None

    def add(self, entry: Entry) -> None:
        """At the end, but above the stamp, which nobody needs to read."""
        for at, old in enumerate(self.entries):
            if old.name == "stamp":
                self.entries.insert(at, entry)
                return
        self.entries.append(entry)

    @property
    def text(self) -> str:
        return "".join("".join(entry.lines) for entry in self.entries)

    def render(self, newline: str) -> str:
        inside = self.text
        if self.opening or not inside:
            return self.opening + inside + self.closing
        return f"---{newline}{inside}---{newline}"


def split(raws: list[str], place: Place) -> tuple[Front, int]:
    """The front matter, and how many lines it takes."""
    start, end = locate(raws, place)
    if not end:
        return Front(), 0
    opening = "".join(raws[:start])
    entries = _entries(raws[start:end], place, start + 1)
    return Front(opening, raws[end], entries), end + 1


def locate(raws: list[str], place: Place) -> tuple[int, int]:
    """The range of lines between the fences; (0, 0) if there are none, or the first `---` is only a rule."""
    top = next((at for at, raw in enumerate(raws) if raw.strip()), 0)
    if not raws or raws[top].rstrip() != "---":
        return 0, 0
    start = top + 1
    end = _closing_fence(raws, start)
    said = []
    for raw in raws[start : end or None]:
        if _OWN.match(raw):
            if not end:
                message = "the front matter is never closed. End it with a line of `---`."
                raise place.refuse(start, message)
            return start, end
        if _names_section(raw):
            return 0, 0
        if not _is_filler(raw):
            said.append(raw)
    if not end or (said and not _KEY.match(said[0])):
        return 0, 0
    return start, end


def is_block(key_line: str) -> bool:
    """Below `key: |` an indented `#` is text."""
    return bool(re.match(r"[^:]*:\s*[|>]", key_line))


def _closing_fence(raws: list[str], start: int) -> int:
    for at in range(start, len(raws)):
        if raws[at].rstrip() in ("---", "..."):
            return at
    return 0


def _is_filler(raw: str) -> bool:
    return raw.lstrip()[:1] in ("", "#")


def _names_section(raw: str) -> bool:
    if raw[0].islower():
        return False
    heading = headings.hashes(raw.rstrip()) or headings.label(raw)
    return bool(heading and heading.section)


def _entries(raws: list[str], place: Place, first_line: int) -> list[Entry]:
    for number, raw in enumerate(raws, first_line):
        refuse_conflict(raw, number, place)
    keys = _keys(raws, place, first_line)
    edges = [*sorted(keys), len(raws)]
    entries = [Entry("", raws[: edges[0]])]
    for start, end in pairwise(edges):
        name, node = keys[start]
        last = end
        while _is_gap(raws[last - 1], raws[start]):
            last -= 1
        entries.append(Entry(name, raws[start:last], node))
        entries.append(Entry("", raws[last:end]))
    return entries


def _keys(raws: list[str], place: Place, first_line: int) -> dict[int, tuple[str, Node | None]]:
    """Each key and its value, by the index of its first line."""
    keys: dict[int, tuple[str, Node | None]] = {}
    for at, raw in enumerate(raws):
        if _STAMP.match(raw):
            keys[at] = ("stamp", None)
    nodes = yamltext.load(_without_stamp(raws), place, first_line)
    for typed, node in nodes.items():
        at = node.line - first_line
        if node.column or not 0 <= at < len(raws):
            message = f"`{typed}` does not begin its line. Write one key a line, not indented."
            raise place.refuse(node.line, message)
        name = typed or "~"
        if typed.lower() in OWN_KEYS:
            name = typed.lower()
            if any(name == other for other, _ in keys.values()):
                raise place.refuse(node.line, f"`{name}` is set twice. Keep one.")
        keys[at] = (name, node)
    return keys


def _without_stamp(raws: list[str]) -> str:
    """The stamp is kept from the parser: agents mangle it, and that must not make a bundle unreadable."""
    shown = []
    in_stamp = False
    for raw in raws:
        if _STAMP.match(raw):
            in_stamp = True
        elif raw[0] not in " \t\r\n#-}]":
            in_stamp = False
        if in_stamp:
            shown.append("#\n")
        else:
            shown.append(raw)
    return "".join(shown)


def _is_gap(raw: str, key_line: str) -> bool:
    if raw[0] == "#" or not raw.strip():
        return True
    return _is_filler(raw) and not is_block(key_line)
