"""Markdown line by line: what is prose, what is code, what is a comment.

A full CommonMark parse takes seconds on a long list, and would still miss the labels and bullets that people type.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from continuity.yamltext import Place, split_lines

_BOM = "\ufeff"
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
FENCE = re.compile(r"(\s*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?)(`{3,}+(?!.*`)|~{3,}+(?!.*~~))(.*)")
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

    @property
    def solid(self) -> bool:
        """Neither blank nor a rule."""
        return not self.blank and not RULE.match(self.text)


def pattern_for(text: str, pattern: str) -> re.Pattern[str]:
    """Each class that holds `CJK` takes over a millisecond to compile, which a text in ASCII is spared."""
    if text.isascii():
        pattern = pattern.replace(CJK, CJK[0])
    return re.compile(pattern)


def split(text: str) -> tuple[str, list[str]]:
    """A file's byte-order mark, if it has one, and its lines with their endings."""
    if text.startswith(_BOM):
        return _BOM, split_lines(text[1:])
    return "", split_lines(text)


def scan(raws: list[str], place: Place, first_line: int = 1) -> list[Line]:
    lines = []
    for number, raw in enumerate(raws, first_line):
        lines.append(Line(raw, raw.rstrip("\r\n"), number))
    at = 0
    while at < len(lines):
        if lines[at].text:
            at = _mark(lines, at, place)
        at += 1
    return lines


def refuse_conflict(text: str, number: int, place: Place) -> None:
    if _CONFLICT.match(text):
        message = "a merge conflict marker. Keep the side that is right and delete the markers."
        raise place.refuse(number, message, "conflict_markers")


def indent(text: str) -> int:
    margin = text.removesuffix(text.lstrip())
    margin = margin.replace("\u3000", "  ")
    return len(margin.expandtabs(4))


def without_bullet(text: str) -> str:
    bullet = BULLET.match(text)
    if bullet:
        return text[bullet.end() :]
    return text


def solid_range(lines: list[Line]) -> range:
    """All but the blank lines and rules at either end."""
    solid = [at for at, line in enumerate(lines) if line.solid]
    if not solid:
        return range(0)
    return range(solid[0], solid[-1] + 1)


def visible(lines: list[Line]) -> str:
    """The text of some lines, without comments or the blank lines and rules around it."""
    shown = [line for line in lines if not line.hidden]
    text = "\n".join(shown[at].text for at in solid_range(shown))
    return unwrap(text.strip())


def wrap(value: str) -> list[str]:
    runs = re.findall("`+", value)
    longest = max(map(len, runs), default=0)
    fence = "`" * max(3, longest + 1)
    return [fence + VERBATIM, *value.split("\n"), fence]


def unwrap(text: str) -> str:
    found = re.fullmatch(rf"(`{{3,}}+){VERBATIM}\n(.*)\n\1", text, re.DOTALL)
    if found and found[1] not in found[2]:
        return found[2]
    return text


def _mark(lines: list[Line], at: int, place: Place) -> int:
    """Marks the fence or comment that begins on a line, and returns its last line."""
    line = lines[at]
    opener = FENCE.match(line.text)
    if opener:
        return _mark_fence(lines, at, opener, place)
    refuse_conflict(line.text, line.number, place)
    if _NESTED.match(line.text):
        message = f"lists or quotes are nested {MAX_NESTING} deep. Flatten them."
        raise place.refuse(line.number, message)
    if "<!--" in line.text:
        return _mark_comments(lines, at, place)
    return at


def _mark_fence(lines: list[Line], start: int, opener: re.Match[str], place: Place) -> int:
    margin, mark, language = opener.groups()
    deepest = len(margin.expandtabs(4)) + 3
    lines[start].opens = True
    for at in range(start, len(lines)):
        line = lines[at]
        line.fence = language.strip() or "code"
        bare = line.text.strip()
        closes = bare.startswith(mark) and not bare.strip(mark[0])
        if at > start and closes and indent(line.text) <= deepest:
            return at
    message = f"this code fence is never closed. End it with a line of {mark[:9]}."
    raise place.refuse(lines[start].number, message)


def _mark_comments(lines: list[Line], start: int, place: Place) -> int:
    """As in CommonMark, only a comment that begins its line may run over blank lines and headings."""
    first = lines[start]
    if "-->" in first.text or not first.text.lstrip().startswith("<!--"):
        _cut_comments(first)
        return start
    for at in range(start, len(lines)):
        line = lines[at]
        inside, close, line.text = line.text.partition("-->")
        line.comment = inside + close or " "
        if close:
            _cut_comments(line)
            return at
    raise place.refuse(first.number, "this comment is never closed. End it with `-->`.")


def _cut_comments(line: Line) -> None:
    text = line.text
    kept = []
    start = 0
    found = _SPAN_OR_COMMENT.search(text)
    while found:
        at = found.end()
        if found[0] == "<!--":
            close = text.find("-->", at - 2)
            if close < 0:
                break
            kept.append(text[start : found.start()])
            at = close + 3
            start = at
            line.comment += text[found.start() : at]
        found = _SPAN_OR_COMMENT.search(text, at)
    if kept:
        kept.append(text[start:])
        line.text = "".join(kept).rstrip()
