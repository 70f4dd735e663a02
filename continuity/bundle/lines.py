"""Markdown line by line: what is prose, what is code, what is a comment.

A full CommonMark parse takes seconds on a long list, and would still miss the labels and bullets that people type.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from continuity.yamltext import Place

CJK = "\u3040-\u30ff\u3400-\u9fff"
MAX_NESTING = 32
MAX_LINES = 40_000  # time goes by lines, and only near-empty ones fit this many into a bundle
VERBATIM = "verbatim"  # the language of a fence that holds a value which would otherwise read as structure
RULE = re.compile(r"\s*+([-*_=])(?:[ \t]*+\1){2,}+\s*$")
BULLET = re.compile(
    rf"""\s*+(?:
        [-*+–—](?:\s+|$) | -(?=[A-Z\[{CJK}]) | [•●○◦▪■‣·・①-⑳]\s* | \d\ufe0f?\u20e3\s*
      | \d{{1,9}}(?:[.)](?:\s+|$|(?=[A-Z\[`*{CJK}]))|[、）．]\s*) | \d{{1,3}}(?:\.\d{{1,3}})+\.\s+
      | [(（]\d{{1,3}}[)）]\s* | [a-z][.)]\s+ | [一二三四五六七八九十]{{1,3}}、\s*
      | (?:[Ss]tep\ ?\d{{1,3}}|第[\d一二三四五六七八九十]{{1,3}}步|步骤\ ?\d{{1,3}})[:：.、，]\s*
    )""",
    re.VERBOSE,
)
_FENCE = re.compile(r"(\s*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?)(`{3,}+(?!.*`)|~{3,}+(?!.*~~))(.*)")
_CONFLICT = re.compile(r"(?:<{7}|>{7}|\|{7})(?:\s|$)")
_NESTED = re.compile(rf"(?:\s*+(?:>|[-*+]\s|\d{{1,9}}[.)]\s)){{{MAX_NESTING}}}.*\w|\s{{{MAX_NESTING * 4},}}+[-*+\d]")
_SPAN_OR_COMMENT = re.compile(r"``[^`].{0,200}?``|`[^`]*+`|<!--")


@dataclass(slots=True)
class Line:
    raw: str  # as in the file, with its ending
    text: str = ""  # what a reader sees: no ending, no comment
    number: int = 0
    fence: str = ""  # in a code fence, its language or else "code"
    opens: bool = False  # the first line of a fence
    comment: str = ""
    inline: bool = False  # the rest of a line that began with a heading, as in `Goal: text`

    @property
    def blank(self) -> bool:
        return not self.text.strip()

    @property
    def hidden(self) -> bool:
        return bool(self.comment) and self.blank


def scan(raws: list[str], place: Place, first_line: int = 1) -> list[Line]:
    lines = [Line(raw, raw.rstrip("\r\n"), number) for number, raw in enumerate(raws, first_line)]
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.text:
            if opener := _FENCE.match(line.text):
                at = _mark_fence(lines, at, opener, place)
            else:
                refuse_conflict(line.text, line.number, place)
                if _NESTED.match(line.text):
                    raise place.refuse(line.number, f"lists or quotes are nested {MAX_NESTING} deep. Flatten them.")
                if "<!--" in line.text:
                    at = _mark_comments(lines, at, place)
        at += 1
    return lines


def refuse_conflict(text: str, number: int, place: Place) -> None:
    if _CONFLICT.match(text):
        message = "a merge conflict marker. Keep the side that is right and delete the markers."
        raise place.refuse(number, message, "conflict_markers")


def indent(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].replace("\u3000", "  ").expandtabs(4))


def visible(lines: list[Line]) -> str:
    """The text of some lines, without comments or the blank lines and rules around it."""
    shown = [line for line in lines if not line.hidden]
    solid = [at for at, line in enumerate(shown) if not line.blank and not RULE.match(line.text)]
    if not solid:
        return ""
    return unwrap("\n".join(line.text for line in shown[solid[0] : solid[-1] + 1]).strip())


def wrap(value: str) -> list[str]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", value))])
    return [fence + VERBATIM, *value.split("\n"), fence]


def unwrap(text: str) -> str:
    found = re.fullmatch(rf"(`{{3,}}+){VERBATIM}\n(.*)\n\1", text, re.DOTALL)
    return found[2] if found and found[1] not in found[2] else text


def _mark_fence(lines: list[Line], start: int, opener: re.Match[str], place: Place) -> int:
    margin, mark, language = opener.groups()
    deepest = len(margin.expandtabs(4)) + 3
    lines[start].opens = True
    for at in range(start, len(lines)):
        line = lines[at]
        line.fence = language.strip() or "code"
        bare = line.text.strip()
        if at > start and bare.startswith(mark) and not bare.strip(mark[0]) and indent(line.text) <= deepest:
            return at
    raise place.refuse(lines[start].number, f"this code fence is never closed. End it with a line of {mark[:9]}.")


def _mark_comments(lines: list[Line], start: int, place: Place) -> int:
    """As in CommonMark, only a comment that begins its line may run over blank lines and headings."""
    first = lines[start]
    if "-->" not in first.text and first.text.lstrip().startswith("<!--"):
        for at in range(start, len(lines)):
            line = lines[at]
            inside, close, line.text = line.text.partition("-->")
            line.comment = inside + close or " "
            if close:
                _cut_comments(line)
                return at
        raise place.refuse(first.number, "this comment is never closed. End it with `-->`.")
    _cut_comments(first)
    return start


def _cut_comments(line: Line) -> None:
    text, kept, start, at = line.text, [], 0, 0
    while found := _SPAN_OR_COMMENT.search(text, at):
        at = found.end()
        if found[0] == "<!--":
            if (close := text.find("-->", at - 2)) < 0:
                break
            kept.append(text[start : found.start()])
            start = at = close + 3
            line.comment += text[found.start() : at]
    if kept:
        line.text = ("".join(kept) + text[start:]).rstrip()
