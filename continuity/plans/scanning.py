"""A plan's lines, less its code, comments and front matter.

A Markdown library would give no offsets within a line, and would end a fence at the first one that is nested in it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from continuity.bundle.markdown import FENCE, indent

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_KEY = re.compile(r"[\w-]+:(?:\s|$)")
_COMMENT = re.compile(r"\s*<!--(?:(?!-->).){0,500}-->")


@dataclass(slots=True)
class Row:
    text: str
    number: int
    start: int
    fence: int = 0  # the line on which the code that it is part of begins
    is_closed: bool = True  # that code has an end


def scan(text: str) -> list[Row]:
    rows = []
    for number, found in enumerate(_LINE.finditer(text, int(text.startswith("\ufeff"))), 1):
        rows.append(Row(found[1], number, found.start()))
    at = _below_front_matter(rows)
    for row in rows[:at]:
        row.text = ""
    nests = True
    while at < len(rows):
        opener = FENCE.match(rows[at].text)
        if opener:
            end = _end_of_code(rows, at, opener, nests)
            if nests and not end:
                nests = False
                continue
            at = _mark_code(rows, at, end)
        elif "<!--" in rows[at].text:
            at = _hide_comment(rows, at)
        at += 1
    return rows


def is_fence(row: Row) -> bool:
    return bool(FENCE.match(row.text))


def _below_front_matter(rows: list[Row]) -> int:
    if len(rows) < 3 or rows[0].text.rstrip() != "---" or not _KEY.match(rows[1].text):
        return 0
    for at in range(2, len(rows)):
        if rows[at].text.rstrip() == "---":
            return at + 1
    return 0


def _mark_code(rows: list[Row], start: int, end: int) -> int:
    """Returns its last row."""
    last = end or len(rows) - 1
    for row in rows[start : last + 1]:
        row.fence = rows[start].number
        row.is_closed = bool(end)
    return last


def _end_of_code(rows: list[Row], start: int, opener: re.Match[str], nests: bool) -> int:
    """0 if it has none. `nests`: plans quote whole documents, whose own fences are seldom made shorter."""
    fence = opener[2]
    deepest = len(opener[1].expandtabs(4)) + 3
    depth = 1
    for at in range(start + 1, len(rows)):
        text = rows[at].text.strip()
        if not text.startswith(fence) or indent(rows[at].text) > deepest:
            continue
        language = text.lstrip(fence[0])
        if not language:
            depth -= 1
        elif nests and language[0].isalpha() and fence[0] not in language:
            depth += 1
        if not depth:
            return at
    return 0


def _hide_comment(rows: list[Row], start: int) -> int:
    """Returns its last row. What stands before a comment keeps its place in the row."""
    first = rows[start]
    if not first.text.lstrip().startswith("<!--"):
        found = _COMMENT.match(first.text, len(first.text[: first.text.index("<!--")].rstrip()))
        if found and not first.text[found.end() :].strip():
            first.text = first.text[: found.start()]
        return start
    end = start
    while end < len(rows) - 1 and "-->" not in rows[end].text:
        end += 1
    is_closed = "-->" in rows[end].text
    for row in rows[start : end + 1]:
        if is_closed:
            row.text = ""
        else:
            row.fence = first.number
            row.is_closed = False
    return end
