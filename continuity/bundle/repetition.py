"""Finds a phrase said over and over, the mark of a model that has lost the thread."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from continuity.bundle.lines import BULLET, CJK, VERBATIM, Line
from continuity.bundle.steps import is_divider

TIMES = 5
_WORD_TIMES = 12  # one word is no phrase: "pass, pass, pass, pass, pass" is a report
_LONGEST = 300  # words in a phrase, a Chinese character counting as one
_QUOTED = 3  # enough to find it by; the whole may be a retracted note, in a spelling that withholding would miss
_TOKEN = re.compile(rf"`[^`]*+`|[{CJK}]|[^\s`,;!?，。；！？、：{CJK}]+")
_WORD = re.compile(r"""[("'“*_]*+([^\W\d_]++(?:['’-][^\W\d_]++)*+)[)"'”*_.:…]*+""")

Token = tuple[str, bool, int]  # its text, whether it is a word, its line


def find(lines: Iterable[Line]) -> tuple[int, str] | None:
    """The line on which the repeats begin, and how the phrase starts."""
    tokens: list[Token] = []
    for is_word, group in groupby(_tokens(lines), key=lambda token: token[1]):
        if not is_word:  # numbers and symbols tell phrases apart, but are none themselves
            run = list(group)
            tokens.append((" ".join(token[0] for token in run), False, run[0][2]))
            continue
        for word, same in groupby(group, key=lambda token: token[0]):
            run = list(same)
            if len(run) >= _WORD_TIMES:
                return run[0][2], word
            tokens.append((" ".join([word] * len(run)), True, run[0][2]))
    if not (span := _periodic(tokens)):
        return None
    phrase = " ".join(token[0] for token in tokens[span][:_QUOTED]) + "…" * (len(tokens[span]) > _QUOTED)
    return tokens[span.start][2], re.sub(f"(?<=[{CJK}]) (?=[{CJK}])", "", phrase)


def _tokens(lines: Iterable[Line]) -> Iterator[Token]:
    in_table = False
    for line in lines:
        in_table = "|" in line.text and (in_table or line.text.lstrip()[0] == "|" or is_divider(line.text))
        bullet = BULLET.match(line.text)
        code = line.fence != VERBATIM if line.fence else line.text.startswith(("    ", "\t")) and not bullet
        if in_table or (code and not line.blank):
            yield f"\0{line.number}", False, line.number  # unlike any other, so no repeat runs through it
            continue
        for text in _TOKEN.findall(line.text, bullet.end() if bullet else 0):
            word = _WORD.fullmatch(text)
            yield word[1].casefold() if word else text, bool(word), line.number


def _periodic(tokens: list[Token]) -> slice | None:
    """Five copies of a phrase hold two whole ones at some multiple of three times its length, so only look there."""
    codes: dict[str, str] = {}
    text = "".join(codes.setdefault(token[0], chr(len(codes))) for token in tokens)
    words = {codes[token[0]] for token in tokens if token[1]}
    for size in range(2, min(_LONGEST, len(text) // TIMES) + 1):
        for at in range(0, len(text) - 2 * size + 1, (TIMES - 2) * size):
            phrase = text[at : at + size]
            if not text.startswith(phrase, at + size) or len(words.intersection(phrase)) < 2:
                continue
            while at and text[at - 1] == text[at - 1 + size]:
                at -= 1
            if text.startswith(text[at : at + size] * TIMES, at):
                return slice(at, at + size)
    return None
