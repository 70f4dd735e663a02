"""Finds a phrase said over and over, the mark of a model that has lost the thread."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from continuity.bundle.markdown import BULLET, CJK, VERBATIM, Line, pattern_for, without_bullet
from continuity.bundle.steps import is_divider

TIMES = 5
_WORD_TIMES = 12  # one word is no phrase: "pass, pass, pass, pass, pass" is a report
_LONGEST = 300  # words in a phrase, a Chinese character counting as one
_QUOTED = 3  # enough to find it by; the whole may be a retracted note, in a spelling that withholding would miss
_TOKEN = rf"`[^`]*+`|[{CJK}]|[^\s`,;!?，。；！？、：{CJK}]+"
_WORD = re.compile(r"""[("'“*_]*+([^\W\d_]++(?:['’-][^\W\d_]++)*+)[)"'”*_.:…]*+""")


class _Token(NamedTuple):
    text: str
    is_word: bool
    line: int


def find(lines: Iterable[Line]) -> tuple[int, str] | None:
    """The line on which the repeats begin, and how the phrase starts."""
    tokens = []
    for run in _runs(_tokens(lines)):
        first = run[0]
        if first.is_word and len(run) >= _WORD_TIMES:
            return first.line, first.text
        text = " ".join(token.text for token in run)
        tokens.append(_Token(text, first.is_word, first.line))
    span = _periodic(tokens)
    if not span:
        return None
    phrase = tokens[span]
    quoted = " ".join(token.text for token in phrase[:_QUOTED])
    quoted = re.sub(f"(?<=[{CJK}]) (?=[{CJK}])", "", quoted)
    if len(phrase) > _QUOTED:
        quoted += "…"
    return phrase[0].line, quoted


def _runs(tokens: Iterable[_Token]) -> Iterator[list[_Token]]:
    """Runs of one word, and runs of numbers and symbols, which tell phrases apart but are none themselves."""
    for is_word, group in groupby(tokens, key=lambda token: token.is_word):
        if not is_word:
            yield list(group)
            continue
        for _, same in groupby(group, key=lambda token: token.text):
            yield list(same)


def _tokens(lines: Iterable[Line]) -> Iterator[_Token]:
    in_table = False
    for line in lines:
        if "|" not in line.text:
            in_table = False
        elif line.text.lstrip()[0] == "|" or is_divider(line.text):
            in_table = True
        if in_table or _is_code(line):
            yield _Token(f"\0{line.number}", False, line.number)  # unlike any other, so no repeat runs through it
            continue
        for text in pattern_for(line.text, _TOKEN).findall(without_bullet(line.text)):
            word = _WORD.fullmatch(text)
            if word:
                yield _Token(word[1].casefold(), True, line.number)
            else:
                yield _Token(text, False, line.number)


def _is_code(line: Line) -> bool:
    if line.blank:
        return False
    if line.fence:
        return line.fence != VERBATIM
    return line.text.startswith(("    ", "\t")) and not BULLET.match(line.text)


def _periodic(tokens: list[_Token]) -> slice | None:
    """Five copies of a phrase hold two whole ones at some multiple of three times its length, so only look there."""
    codes: dict[str, str] = {}
    for token in tokens:
        codes.setdefault(token.text, chr(len(codes)))
    text = "".join(codes[token.text] for token in tokens)
    words = {codes[token.text] for token in tokens if token.is_word}
    longest = min(_LONGEST, len(text) // TIMES)
    for size in range(2, longest + 1):
        stride = (TIMES - 2) * size
        for at in range(0, len(text) - 2 * size + 1, stride):
            phrase = text[at : at + size]
            if not text.startswith(phrase, at + size):
                continue
            if len(words.intersection(phrase)) < 2:
                continue
            while at and text[at - 1] == text[at - 1 + size]:
                at -= 1
            if text.startswith(text[at : at + size] * TIMES, at):
                return slice(at, at + size)
    return None
