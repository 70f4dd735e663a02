"""Which parts of a handoff to take for each section."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from continuity.bundle import titles
from continuity.bundle.headings import LABEL
from continuity.bundle.markdown import Line, indent, visible
from continuity.importer.outline import TAG, Part


def sections(root: Part, role: str) -> list[Part]:
    """The current parts for it that have text."""
    found = []
    for part in root.walk():
        if part.role == role and not part.past and _is_section(part) and visible(body(part)):
            found.append(part)
    return found


def goals(root: Part) -> list[Part]:
    """Those that speak for the whole document; none if several entries or topics each have their own."""
    top = [root]
    if len(root.children) == 1:
        top += root.children
    parts = sections(root, "goal")
    chosen = [part for part in parts if part.parent in top]
    if not chosen:  # further down, a goal is that of some topic
        opening = [part for part in top[-1].children if not part.past][:2]
        chosen = [part for part in parts if part.level != LABEL or part.parent in opening]
    names = {titles.fold(part.title) for part in chosen}
    parents = {part.parent for part in chosen}
    if len(names) < len(chosen) or len(parents) > 1:
        return []
    return chosen


def body(part: Part) -> list[Line]:
    """A part's lines and its children's, but for history and what belongs to another section."""
    lines = _lines(part, part.past)
    margin = min((indent(line.text) for line in lines if line.solid), default=0)
    if not margin:
        return lines
    return [replace(line, text=_outdented(line.text, margin)) for line in lines]


def _lines(part: Part, with_past: bool) -> list[Line]:
    lines: list[Line] = []
    for item in part.content:
        if isinstance(item, Line):
            lines.append(item)
        elif (with_past or not item.past) and not _is_section(item):
            lines += _sub_heading(item, part)
            lines += _lines(item, with_past)
    return lines


def _outdented(text: str, margin: int) -> str:
    return " " * (indent(text) - margin) + text.lstrip()


def left_over(part: Part, taken: set[Part]) -> Iterator[str]:
    """The titles of the outermost parts that were not taken."""
    children = part.children
    for child in children:
        if child in taken:
            yield from _cut_from(child, taken)
            continue
        wraps_all = len(children) == 1 and child.children
        if not wraps_all and taken.isdisjoint(child.walk()):
            yield child.title
            continue
        own_lines = [item for item in child.content if isinstance(item, Line)]
        if visible(own_lines):
            yield child.title
        yield from left_over(child, taken)


def _sub_heading(part: Part, parent: Part) -> list[Line]:
    if not part.head or part.level == TAG:
        return []
    if part.level == LABEL:
        return [replace(part.head, text=f"**{part.title}:**")]
    if part.role and part.role == parent.role and part.role != "next":
        return []
    marks = "#" * part.level
    return [replace(part.head, text=f"{marks} {part.title}")]


def _cut_from(part: Part, taken: set[Part]) -> Iterator[str]:
    """The titles of what `body` left out of a part, and nothing else took."""
    for below in part.walk():
        if below in taken:
            continue
        if _is_section(below) or (below.past and below.parent is part):
            yield below.title


def _is_section(part: Part) -> bool:
    """Inside another mapped part a title is a sub-heading, unless it can only be the start of a new section."""
    if not part.role:
        return False
    above = next((above for above in part.ancestors() if above.role), None)
    if not above:
        return True
    if above.role == part.role:
        return False
    if above.role == "goal" or above.level == 1:
        return True
    if above.role == "next":
        return part.level == TAG
    return part.role in ("next", "now") or part.level == TAG
