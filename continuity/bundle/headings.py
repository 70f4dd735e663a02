"""The lines that may begin a section: `## Goal`, an underlined `Goal`, `**Goal**` and `Goal: text`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from continuity.bundle import names
from continuity.bundle.lines import BULLET, CJK, Line

LABEL = 7  # the level of a label: below every heading
_HASHES = re.compile(r" {0,3}(#{1,6})(?!#)(\s*)(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})\s*$")
_BOLD = re.compile(r"[^\w\s*`|>+•~-]{0,3} ?(\*\*|__)([^*_]{1,60})\1\s*([:：]?)\s*")
_COLON = re.compile(r"([^:：`|>]{1,60})(?:[:：]|\s[-–—]\s)\s*")
_BRACKETS = re.compile(r"【([^】]{1,20})】[:：]?\s*")


@dataclass(slots=True)
class Heading:
    title: str
    level: int
    section: str  # the known one that it names, or ""
    style: str  # hashes | underline | bold | plain
    rest: str = ""  # the text after it, on the same line


def find(lines: list[Line]) -> dict[int, Heading]:
    """By index into `lines`. Whether one really begins a section depends on the others."""
    found = {}
    for at, line in enumerate(lines):
        if (
            line.text
            and not line.fence
            and (heading := hashes(line.text) or _underlined(lines, at) or label(line.text))
        ):
            found[at] = heading
    if not any(heading.section and heading.style == "underline" for heading in found.values()):
        # Then a line of dashes is a rule that someone typed right below their text.
        return {at: h for at, h in found.items() if h.style != "underline" or "=" in lines[at + 1].text}
    return found


def hashes(text: str) -> Heading | None:
    if not (found := _HASHES.match(text)):
        return None
    marks, space, title = found.groups()
    title = title.rstrip()
    if title.rstrip("#").endswith(" "):
        title = title.rstrip("#").rstrip()
    heading = Heading(title, len(marks), names.section_of(title), "hashes")
    if not heading.section and (split := _COLON.match(title)) and (section := names.section_of(split[1])):
        heading = Heading(split[1], len(marks), section, "hashes", title[split.end() :].lstrip("*_ "))
    spaced = space or len(marks) > 1 or heading.section or re.match(f"[{CJK}]", title)  # unlike `#12 is fixed`
    return heading if title and spaced else None


def label(text: str, section_of: Callable[[str], str] = names.section_of) -> Heading | None:
    def labelled(title: str, rest: str, style: str) -> Heading:
        return Heading(title.rstrip(":： "), LABEL, section_of(title), style, rest)

    text = text.rstrip()
    if not text or text[0].isspace():
        return None
    if found := _BOLD.match(text):
        title, rest = found[2].strip(), text[found.end() :]
        if not rest and (split := _COLON.match(title)) and title[split.end() :] and section_of(split[1]):
            return labelled(split[1], title[split.end() :], "bold")
        return labelled(title, rest, "bold") if not rest or found[3] or title.endswith((":", "：")) else None
    if (found := _BRACKETS.match(text) or _COLON.match(text)) and not BULLET.match(text):
        heading = labelled(found[1], text[found.end() :], "plain")
        if not heading.rest:
            return heading if heading.section or len(heading.title.split()) <= 3 else None
        # `TODO: x`, `DONE: x` and `✅ Done: x` mark a step.
        marks = heading.section == "done" and not text[0].isalnum() and text[0] != "【"
        return heading if heading.section and not marks and found[1] not in ("TODO", "DONE") else None
    return None


def _underlined(lines: list[Line], at: int) -> Heading | None:
    if at + 1 == len(lines) or not _UNDERLINE.match(lines[at + 1].text):
        return None
    title = lines[at].text.strip()
    section = names.section_of(title)
    alone = at == 0 or lines[at - 1].blank
    titled = alone and 0 < len(title) <= 60 and title[0].isalnum() and title[-1] not in ".。"
    if not (section or titled) or (BULLET.match(title) and not (section and title[0].isalnum())):
        return None
    return Heading(title, 1 if "=" in lines[at + 1].text else 2, section, "underline")
