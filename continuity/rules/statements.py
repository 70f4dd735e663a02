"""Prose such as Constraints, as the statements that it makes, however they are wrapped, bulleted or ordered."""

from __future__ import annotations

import re

from continuity.bundle import marks
from continuity.bundle.markdown import BULLET, CJK, pattern_for

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])\s*")
# These may part two statements, or lie inside one. A long line that goes on in lower case was only wrapped.
_SOFT_BREAK = re.compile(r"[;；]|(?<!.{60})\n(?! )|\n(?![ a-z])")
_LAYOUT = re.compile(r"\s|\*\*|`")
_QUOTES = str.maketrans("‘’“”", "''\"\"")


def same(text: str, other: str) -> bool:
    """Wrapping and the style of quotes aside."""
    return _plain(text) == _plain(other)


def missing(text: str, other: str) -> list[str]:
    """The sentences of `text` that `other` does not have."""
    return [sentence for item in missing_by_item(text, other) for sentence in item]


def missing_by_item(text: str, other: str) -> list[list[str]]:
    known = {""}
    for item in _items(other):
        for sentence in _SENTENCE_END.split(item):
            known.add(_key(sentence))
            known.update(map(_key, _SOFT_BREAK.split(sentence)))
    found = []
    for item in _items(text):
        lacking = []
        for sentence in _SENTENCE_END.split(item):
            lacking += _unknown(sentence, known)
        if lacking:
            found.append(lacking)
    return found


def _unknown(sentence: str, known: set[str]) -> list[str]:
    if _key(sentence) in known or marks.is_none(sentence):
        return []
    pieces = _SOFT_BREAK.split(sentence)
    unknown = [piece for piece in pieces if _key(piece) not in known]
    if len(unknown) == len(pieces):
        unknown = [sentence]
    return [_unwrapped(piece) for piece in unknown]


def _items(text: str) -> list[str]:
    """List items and paragraphs. The further lines of a list item begin with a blank."""
    items: list[list[str]] = [[]]
    margin = ""
    for line in text.split("\n"):
        bullet = BULLET.match(line)
        if bullet:
            items.append([marks.without_box(line[bullet.end() :])])
            margin = " "
        elif line.strip():
            items[-1].append(margin + line.strip())
        else:
            items.append([])
            margin = ""
    return ["\n".join(lines) for lines in items if lines]


def _unwrapped(text: str) -> str:
    joined = pattern_for(text, rf"(?<=[{CJK}])\n ?(?=[{CJK}])").sub("", text)
    return " ".join(joined.split())


def _plain(text: str) -> str:
    return _LAYOUT.sub("", text).translate(_QUOTES)


def _key(sentence: str) -> str:
    return _plain(sentence).rstrip(".!;。！；").casefold()
