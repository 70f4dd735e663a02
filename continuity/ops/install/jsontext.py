"""Editing JSON as text, so that whatever is not edited keeps its bytes. `remove` undoes `append`."""

from __future__ import annotations

import json
import re

from continuity.structs import Json, Struct

Pointer = tuple[str | int, ...]

_STRING_OR_COMMENT = r'(?s)"(?:[^"\\]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)'
_SPACE = " \t\r\n"


class _Span(Struct):
    key: str | int
    start: int  # of the key, in an object
    value: int
    end: int


class JsonText:
    """Raises `ValueError` for text that is not JSON, comments and a byte order mark aside."""

    def __init__(self, text: str) -> None:
        self._load(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'\n([ \t]*)"', self._bare)
        self.indent = indented[1] if indented else "  "

    def _load(self, text: str) -> None:
        # The same length as the text, with blanks for comments, so that positions hold for both.
        bare = re.sub(_STRING_OR_COMMENT, _blanked, text)
        self.text, self.has_comments = text, bare != text
        self._bare = " " + bare[1:] if bare.startswith("\ufeff") else bare
        self.value: Json = json.loads(self._bare, parse_constant=_no_constant)

    def source(self, pointer: Pointer) -> str:
        span = self._find(pointer)
        return self.text[span.value : span.end]

    def is_hollow(self, pointer: Pointer) -> bool:
        """An object or array with nothing in it, not even a comment."""
        return not self.source(pointer)[1:-1].strip()

    def set_source(self, pointer: Pointer, source: str) -> None:
        span = self._find(pointer)
        self._splice((span.value, span.end, source))

    def replace(self, pointer: Pointer, value: object) -> None:
        span = self._find(pointer)
        self.set_source(pointer, self._dump(value, self._margin(span.start) if "\n" in self.source(pointer) else None))

    def append(self, pointer: Pointer, value: object, key: str | None = None) -> None:
        parent = self._find(pointer)
        members, closer = self._members(parent), parent.end - 1
        at = len(self.text[:closer].rstrip(_SPACE))
        label = "" if key is None else f"{json.dumps(key)}: "
        comma = [(members[-1].end, members[-1].end, ",")] if members else []
        if members and "\n" not in self.text[parent.value : closer]:
            self._splice(*comma, (at, at, f" {label}{self._dump(value, None)}"))
            return
        outer = self._margin(parent.start)
        margin = self._margin(members[-1].start) if members else outer + self.indent
        tail = self.newline + outer if at == parent.value + 1 and "\n" not in self.text[at:closer] else ""
        self._splice(*comma, (at, at, f"{self.newline}{margin}{label}{self._dump(value, margin)}{tail}"))

    def remove(self, pointer: Pointer) -> None:
        members = self._members(self._find(pointer[:-1]))
        index = max(index for index, member in enumerate(members) if member.key == pointer[-1])
        span = members[index]
        if span is not members[-1]:
            comma = self._bare.index(",", span.end)
            self._splice((span.start, span.end, ""), (comma, _skip(self.text, comma + 1), ""))
            return
        start = len(self.text[: span.start].rstrip(_SPACE))
        if _ends_in_comment(self.text[:start]) and "\n" not in self.text[span.end : _skip(self.text, span.end)]:
            start = span.start  # the line break before it is what ends that comment
        commas = [self._bare.index(",", members[index - 1].end)] if index else []
        self._splice(*((comma, comma + 1, "") for comma in commas), (start, span.end, ""))

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _dump(self, value: object, margin: str | None) -> str:
        """On one line if there is no margin."""
        text = json.dumps(value, ensure_ascii=False, indent=None if margin is None else self.indent)
        return text.replace("\n", self.newline + (margin or ""))

    def _margin(self, position: int) -> str:
        row = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return row[: len(row) - len(row.lstrip(" \t"))]

    def _find(self, pointer: Pointer) -> _Span:
        start = _skip(self._bare, 0)
        span = _Span(key="", start=start, value=start, end=len(self._bare.rstrip(_SPACE)))
        for key in pointer:
            span = [member for member in self._members(span) if member.key == key][-1]  # as in hosts, the last wins
        return span

    def _members(self, parent: _Span) -> list[_Span]:
        bare, decode = self._bare, json.JSONDecoder().raw_decode
        found: list[_Span] = []
        at = parent.value
        while (start := _skip(bare, at + 1)) < parent.end - 1:
            key, value = len(found), start
            if bare[parent.value] == "{":
                key, after = decode(bare, start)
                value = _skip(bare, bare.index(":", after) + 1)
            found.append(_Span(key=key, start=start, value=value, end=decode(bare, value)[1]))
            at = _skip(bare, found[-1].end)
        return found


def _skip(text: str, position: int) -> int:
    while position < len(text) and text[position] in _SPACE:
        position += 1
    return position


def _ends_in_comment(text: str) -> bool:
    return re.sub(_STRING_OR_COMMENT, _blanked, f"{text}.").endswith(" ")


def _blanked(match: re.Match[str]) -> str:
    unclosed = match[0].startswith("/*") and not match[0][2:].endswith("*/")
    return match[0] if match[0][0] == '"' or unclosed else re.sub(r"[^\r\n]", " ", match[0])


def _no_constant(word: str) -> None:
    raise ValueError(f"{word} is not JSON")
