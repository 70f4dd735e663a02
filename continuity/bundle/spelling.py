"""Values as lines of Markdown: plain where they read back unchanged, else inside a `verbatim` fence."""

from __future__ import annotations

import re

from continuity.bundle import headings, lines, steps
from continuity.bundle.lines import Line
from continuity.errors import Refused
from continuity.yamltext import Place


def normal(value: str) -> str:
    """A value takes on the file's line endings, and a blank one is empty."""
    return re.sub(r"\r\n?", "\n", value) if value.strip() else ""


def text(value: str, *, labelled: bool = False) -> list[str]:
    """A section's body. One that is `labelled` (`**Goal**`) would end at any other label."""
    if not value:
        return []
    plain = value.split("\n")
    scanned = _scan(plain, labelled)
    return plain if scanned and lines.visible(scanned) == value else lines.wrap(value)


def item(value: str, bullet: str, *, log: bool = False) -> list[str]:
    plain = hang(value.split("\n"), bullet)
    found = steps.read(_scan(plain), log=log)
    if [(step.text, step.done) for step in found.items] == [(value, log)]:
        return plain
    return hang(lines.wrap(value), bullet)


def hang(texts: list[str], bullet: str) -> list[str]:
    return [bullet + texts[0], *(" " * len(bullet.removesuffix("[ ] ")) + text if text else "" for text in texts[1:])]


def _scan(texts: list[str], labelled: bool = False) -> list[Line]:
    """Nothing, if any of the lines could be taken for structure in some document."""
    try:
        scanned = lines.scan(texts, Place("", ""))
    except Refused:
        return []
    ruled = any(not line.fence and lines.RULE.match(line.text) for line in scanned)
    headed = any(labelled or found.section or found.level < headings.LABEL for found in headings.find(scanned).values())
    return [] if ruled or headed else scanned
