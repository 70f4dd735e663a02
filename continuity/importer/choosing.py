"""Which parts of a handoff to take for each section."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from continuity.bundle import titles
from continuity.bundle.headings import LABEL
from continuity.bundle.markdown import Line, visible
from continuity.importer import roles
from continuity.importer.outline import TAG, Part


def candidates(root: Part) -> dict[str, list[Part]]:
    """By section, the current parts that have text."""
    found: dict[str, list[Part]] = {name: [] for name in titles.ORDER}
    for part in root.walk():
        if not part.past and _is_section(part) and visible(body(part)):
            found[part.role].append(part)
    return found


def main(parts: list[Part], root: Part) -> list[Part]:
    """Those that speak for the whole document; none if several entries or topics each have their own."""
    top = [root]
    if len(root.children) == 1:
        top += root.children
    chosen = [part for part in parts if part.parent in top] or parts
    names = {titles.fold(part.title) for part in chosen}
    parents = {part.parent for part in chosen}
    if len(names) < len(chosen) or len(parents) > 1:
        return []
    return sorted(chosen, key=lambda part: not roles.is_immediate(part.title))


def body(part: Part) -> list[Line]:
    """A part's lines and its children's, but for history and what belongs to another section."""
    lines: list[Line] = []
    for item in part.content:
        if isinstance(item, Line):
            lines.append(item)
        elif not item.past and not _is_section(item):
            lines += _sub_heading(item, part)
            lines += body(item)
    return lines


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
    if part.role and part.role == parent.role:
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
    return part.role == "next" or part.level == TAG
