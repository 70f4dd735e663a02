"""A body cut into sections. Every line lands in exactly one, so joining them gives the text back."""

from __future__ import annotations

from dataclasses import dataclass, field

from continuity.bundle import headings
from continuity.bundle.headings import LABEL, Heading
from continuity.bundle.lines import Line


@dataclass
class Section:
    heading: Heading  # above the first heading, one with no title
    head: list[Line] = field(default_factory=list)
    body: list[Line] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.heading.section

    @property
    def end(self) -> int:
        """Where the body's closing blank lines begin."""
        return next((at + 1 for at in reversed(range(len(self.body))) if self.body[at].raw.strip()), 0)


def split(lines: list[Line]) -> list[Section]:
    """The first section is what stands above every heading, and may be empty."""
    found = headings.find(lines)
    levels: dict[str, int] = {}
    for heading in found.values():
        if heading.section:
            levels[heading.section] = min(heading.level, levels.get(heading.section, LABEL))
    sections = [Section(Heading("", LABEL, "", ""))]
    filled = has_goal = False
    for at, line in enumerate(lines):
        current = sections[-1]
        if current.name == "goal":  # a second Goal, left empty, ends as the first would
            filled = has_goal = filled or has_goal
        if at in found and _begins(found[at], current.heading, levels, filled):
            sections.append(_open(found[at], line))
            filled = bool(found[at].rest)
        elif current.heading.style == "underline" and len(current.head) == 1:
            current.head.append(line)
        else:
            current.body.append(line)
            filled = filled or not line.blank
    return sections


def _begins(new: Heading, current: Heading, levels: dict[str, int], filled: bool) -> bool:
    """`levels` has the shallowest level at which each known section is named; `filled`: the current one has text."""
    if new.level == LABEL:
        return _label_begins(new, current, levels, filled)
    if new.level <= current.level:
        return True
    if not current.section and current.level < min(levels.values(), default=2):
        return True  # a title holds no sub-headings
    return bool(new.section) and new.level == levels[new.section] and current.section != "closing_note"


def _label_begins(new: Heading, current: Heading, levels: dict[str, int], filled: bool) -> bool:
    """Prose is full of `Done: ...`, so a label counts only where no heading does its job."""
    if not new.section:
        return current.level == LABEL and new.style == current.style and (filled or current.section == "closing_note")
    if levels[new.section] < LABEL or (new.rest and new.section == current.section):
        return False
    if current.level == LABEL or not current.section:
        return True
    return current.section != "closing_note" and (not new.rest or (current.section == "goal" and filled))


def _open(heading: Heading, line: Line) -> Section:
    cut = line.raw.rfind(heading.rest) if heading.rest else -1
    if not heading.rest:
        return Section(heading, [line])
    if cut < 0 or line.comment:  # a comment may sit inside the text, or quote it
        cut = line.raw.find(heading.rest[0], line.raw.find(heading.title) + len(heading.title))
    head = Line(line.raw[:cut], line.raw[:cut], line.number)
    comment = line.comment if line.comment not in head.raw else ""
    text = heading.rest.removesuffix("**") if head.raw.count("**") % 2 else heading.rest
    return Section(heading, [head], [Line(line.raw[cut:], text, line.number, comment=comment, inline=True)])
