"""The lines that may begin a section: `## Goal`, an underlined `Goal`, `**Goal**` and `Goal: text`.

The manual promises only the first. The rest are read because missing one would hide the steps below it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from continuity.bundle.markdown import BULLET, CJK, Line
from continuity.bundle.titles import section_begun_by

Style = Literal["hashes", "underline", "bold", "plain", "none"]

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
    style: Style
    rest: str = ""  # the text after it, on the same line


def find(lines: list[Line]) -> dict[int, Heading]:
    """By index into `lines`. Whether one really begins a section depends on the others."""
    found = {}
    for at, line in enumerate(lines):
        if not line.text or line.fence:
            continue
        heading = hashes(line.text) or _underlined(lines, at) or label(line.text)
        if heading:
            found[at] = heading
    underlined = [at for at in found if found[at].style == "underline"]
    if not any(found[at].section for at in underlined):
        # Then a line of dashes is a rule that someone typed right below their text.
        for at in underlined:
            if "=" not in lines[at + 1].text:
                del found[at]
    return found


def hashes(text: str) -> Heading | None:
    found = _HASHES.match(text)
    if not found:
        return None
    marks, space, title = found.groups()
    title = title.rstrip()
    if title.rstrip("#").endswith(" "):
        title = title.rstrip("#").rstrip()
    if not title:
        return None
    level = len(marks)
    section = section_begun_by(title)
    split = _COLON.match(title)
    if not section and split and section_begun_by(split[1]):
        rest = title[split.end() :].lstrip("*_ ")
        return Heading(split[1], level, section_begun_by(split[1]), "hashes", rest)
    if space or level > 1 or section or re.match(f"[{CJK}]", title):
        return Heading(title, level, section, "hashes")
    return None  # `#12 is fixed`


def label(text: str, section_of: Callable[[str], str] = section_begun_by) -> Heading | None:
    text = text.rstrip()
    if not text or text[0].isspace():
        return None
    bold = _BOLD.match(text)
    if bold:
        return _bold_label(bold, section_of)
    plain = _BRACKETS.match(text) or _COLON.match(text)
    if plain and not BULLET.match(text):
        return _plain_label(plain, section_of)
    return None


def _bold_label(found: re.Match[str], section_of: Callable[[str], str]) -> Heading | None:
    title = found[2].strip()
    rest = found.string[found.end() :]
    has_colon = found[3] or title.endswith((":", "："))
    if rest and not has_colon:
        return None
    split = _COLON.match(title)
    if not rest and split and title[split.end() :] and section_of(split[1]):
        rest = title[split.end() :]  # `**Goal: text**`
        title = split[1]
    return Heading(title.rstrip(":： "), LABEL, section_of(title), "bold", rest)


def _plain_label(found: re.Match[str], section_of: Callable[[str], str]) -> Heading | None:
    text = found.string
    title = found[1].rstrip(":： ")
    rest = text[found.end() :]
    section = section_of(found[1])
    if not section and (rest or len(title.split()) > 3):
        return None
    # `TODO: x`, `DONE: x` and `✅ Done: x` mark a step.
    ticked = section == "done" and not text[0].isalnum() and text[0] != "【"
    if rest and (ticked or found[1] in ("TODO", "DONE")):
        return None
    return Heading(title, LABEL, section, "plain", rest)


def _underlined(lines: list[Line], at: int) -> Heading | None:
    if at + 1 == len(lines):
        return None
    underline = lines[at + 1].text
    if not _UNDERLINE.match(underline):
        return None
    title = lines[at].text.strip()
    section = section_begun_by(title)
    alone = at == 0 or lines[at - 1].blank
    if not section and not (alone and _looks_like_title(title)):
        return None
    if BULLET.match(title) and not (section and title[0].isalnum()):
        return None
    if "=" in underline:
        return Heading(title, 1, section, "underline")
    return Heading(title, 2, section, "underline")


def _looks_like_title(text: str) -> bool:
    if not 0 < len(text) <= 60:
        return False
    return text[0].isalnum() and text[-1] not in ".。"
