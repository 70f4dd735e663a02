"""Which parts of a handoff to take for each section."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from continuity.bundle import names
from continuity.bundle.headings import LABEL
from continuity.bundle.lines import Line, visible
from continuity.importer import roles
from continuity.importer.outline import TAG, Part


def candidates(root: Part) -> dict[str, list[Part]]:
    """By section, the current parts that have text."""
    found: dict[str, list[Part]] = {name: [] for name in names.ORDER}
    for part in root.walk():
        if part.role and not part.past and _stands_alone(part) and visible(body(part)):
            found[part.role].append(part)
    return found


def main(parts: list[Part], root: Part) -> list[Part]:
    """Those that speak for the whole document; none if several entries or topics each have their own."""
    children = root.children
    top = [root, *children] if len(children) == 1 else [root]
    chosen = [part for part in parts if part.parent in top] or parts
    titles = {names.fold(part.title) for part in chosen}
    if len(titles) < len(chosen) or len({part.parent for part in chosen}) > 1:
        return []
    return sorted(chosen, key=lambda part: not roles.is_immediate(part.title))


def body(part: Part) -> list[Line]:
    """A part's lines and its children's, but for history and what belongs to another section."""
    lines: list[Line] = []
    for item in part.content:
        if isinstance(item, Line):
            lines.append(item)
        elif not item.past and not (item.role and _stands_alone(item)):
            if item.head and item.level == LABEL:
                lines.append(replace(item.head, text=f"**{item.title}:**"))
            elif item.head and item.level != TAG and (item.role != part.role or not item.role):
                lines.append(replace(item.head, text=f"{'#' * item.level} {item.title}"))
            lines += body(item)
    return lines


def left_over(part: Part, taken: set[Part]) -> Iterator[str]:
    """The titles of the outermost parts that were not taken."""
    for child in part.children:
        if child in taken:
            yield from (below.title for below in child.walk() if below not in taken and _is_cut(below, child))
        elif any(below in taken for below in child.walk()) or (child.children and part.children == [child]):
            if visible([item for item in child.content if isinstance(item, Line)]):
                yield child.title
            yield from left_over(child, taken)
        else:
            yield child.title


def _is_cut(part: Part, taken: Part) -> bool:
    return (part.past and part.parent is taken) or bool(part.role and _stands_alone(part))


def _stands_alone(part: Part) -> bool:
    """Inside another mapped part a title is a sub-heading, unless it can only be the start of a new section."""
    above = next((above for above in part.ancestors() if above.role), None)
    if not above:
        return True
    if above.role == part.role:
        return False
    return above.role == "goal" or part.role == "next" or above.level == 1 or part.level == TAG
