"""Rewriting what a bundle reports, and leaving what it orders as it is."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from continuity.bundle import steps
from continuity.bundle.markdown import Line
from continuity.bundle.source import Section, Source


def rewritten(text: str, origin: str, change: Callable[[str], str]) -> str:
    """`change` is given all but the front matter, the headings, the goal, the constraints and the open steps."""
    source = Source(text, origin)
    for section in source.sections:
        if section.name in ("goal", "constraints"):
            continue
        fixed = _open_steps(section)
        body = []
        for is_fixed, group in groupby(section.body, key=lambda line: line.number in fixed):
            run = list(group)
            if not is_fixed:
                run = [Line(change("".join(line.raw for line in run)), inline=run[0].inline)]
            body += run
        section.body = body
    return source.render()


def _open_steps(section: Section) -> set[int]:
    """The numbers of their lines."""
    numbers: set[int] = set()
    if section.name == "next":
        for step in steps.read(section.body).items:
            if not step.done:
                numbers.update(line.number for line in section.body[step.start : step.end])
    return numbers
