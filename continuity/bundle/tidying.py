"""A document that someone brings may list more under Next than open steps, or hold its steps elsewhere.

It is the text that is put right, and not the way of reading it, so that a stored bundle keeps every step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from continuity.bundle import asides, boxes, headings, steps
from continuity.bundle.markdown import BULLET, Line
from continuity.bundle.reading import parse
from continuity.bundle.source import Section, Source
from continuity.text import counted


def tidied(text: str, origin: str, standing: Sequence[str]) -> str:
    """Ticks a step whose own boxes are all ticked, and moves lists that are no work out of Next.

    The `standing` steps, which were open before, stay open.
    """
    source = Source(text, origin)
    kept = set(map(_first_line, standing))
    for section in source.named("next"):
        _move_asides(source, section, kept)
        _tick_finished(section, kept)
    result = source.render()
    if result == text or not parse(result, origin).next:  # whether nothing is left to do is for its author to say
        return text
    return result


def refuse_stray_boxes(text: str, origin: str, *, is_new: bool) -> None:
    """For a bundle with no open step. One that has had steps may keep boxes where they are plainly not work."""
    source = Source(text, origin)
    stray: list[Line] = []
    for section in source.sections:
        if section.name in ("dropped", "closing_note"):
            continue
        excused = section.name or asides.holds_no_work(section.heading.title)
        if is_new or not excused:
            stray += filter(boxes.is_open, section.body)
    if not stray:
        return
    more = ""
    if len(stray) > 1:
        more = f" ({counted(len(stray) - 1, 'other')} too)"
    message = f"this box is open{more}, but there is no open step. Move it under `## Next`, tick it or delete it."
    if is_new:
        message += " `continuity import FILE` reads a plan as it is."
    raise source.place.refuse(stray[0].number, message, "open_boxes")


def _move_asides(source: Source, section: Section, kept: set[str]) -> None:
    """Each becomes a section of its own, below Next."""
    level = section.heading.level
    moved = []
    staying = []
    for block in _blocks(section.body):
        heading = _aside(block, kept)
        if not heading:
            staying += block
            continue
        raw = block[0].raw.replace("#" * heading.level, "#" * level, 1)
        moved.append(Section(heading, [replace(block[0], raw=raw)], block[1:]))
    section.body = staying
    below = source.sections.index(section) + 1
    source.sections[below:below] = moved


def _blocks(body: list[Line]) -> list[list[Line]]:
    """Cut at the outermost sub-headings."""
    blocks: list[list[Line]] = [[]]
    level = headings.LABEL
    for line in body:
        heading = headings.hashes(line.text)
        if heading and not line.fence and heading.level <= level:
            level = heading.level
            blocks.append([])
        blocks[-1].append(line)
    return list(filter(None, blocks))


def _aside(block: list[Line], kept: set[str]) -> headings.Heading | None:
    heading = headings.hashes(block[0].text)
    if not heading or heading.section or BULLET.match(heading.title):
        return None
    if not (asides.is_some_day(heading.title) or asides.is_finished(heading.title)):
        return None
    items = steps.read(block).items
    if any(step.start == 0 or _first_line(step.text) in kept for step in items):
        return None
    if all(step.done for step in items):
        return None
    return heading


def _tick_finished(section: Section, kept: set[str]) -> None:
    for step in steps.read(section.body).items:
        item = section.body[step.start : step.end]
        bullet = BULLET.match(item[0].raw)
        if step.done or not bullet or _first_line(step.text) in kept:
            continue
        if boxes.finish(item):
            item[0].raw = f"{bullet[0]}[x] {item[0].raw[bullet.end() :]}"


def _first_line(step: str) -> str:
    return step.partition("\n")[0]
