"""YAML that people type, read as text with line numbers.

Values are built from the parser's events, so nothing becomes a number or a date behind our back (`123e456` is a
commit), and aliases and deep nesting are refused before they cost anything.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from continuity.errors import Refused
from continuity.text import without_bom

MAX_DEPTH = 20
MAX_VALUES = 5000  # the parser takes about 0.1 ms for each
_NULLS = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = "Put the whole value in quotes."
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Place:
    """Where some text came from, and the reason code that its faults get."""

    origin: str
    reason: str

    def refuse(self, line: int, message: str, reason: str = "") -> Refused:
        return Refused(reason or self.reason, f"{self.origin}:{line}: {message}")


@dataclass
class Node:
    value: str | list[Node] | dict[str, Node] | None
    line: int  # of its key, if it has one
    column: int  # likewise
    comment: str = ""  # what follows it on its last line


def split_lines(text: str) -> list[str]:
    """Lines with their endings. `str.splitlines` would also split at form feeds and U+2028."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


@lru_cache(maxsize=8)  # sealing reads the same front matter several times
def load(text: str, place: Place, first_line: int = 1) -> dict[str, Node]:
    """The keys of a YAML mapping; none if the text holds only comments. The result is shared: do not change it."""
    lines = split_lines(without_bom(text))
    text = "".join(line.rstrip("\r\n") + "\n" for line in lines)
    try:
        root = _Reader(text, place, first_line).document()
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:  # the last three: bad escapes, `%YAML`
        raise _broken(error, text, place, first_line) from None
    if root.value is None:
        return {}
    if not isinstance(root.value, dict):
        raise place.refuse(root.line, "this is not a YAML key. Write `key: value`, with a space after a plain colon.")
    return root.value


def dump(value: object) -> str:
    """One line that YAML and JSON both read back as `value`."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _broken(error: Exception, text: str, place: Place, first_line: int) -> Refused:
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    line = first_line + text.count("\n", 0, _position(error, problem))
    return place.refuse(line, f"broken YAML ({problem}). {_fix(problem, text)}")


def _position(error: Exception, problem: str) -> int:
    mark = getattr(error, "problem_mark", None)
    if re.search("end of stream|stream end|expected ':'|expected ','", problem):
        mark = getattr(error, "context_mark", None) or mark  # where the unfinished thing began
    if mark:
        return int(mark.index)
    return getattr(error, "position", 0)


def _fix(problem: str, text: str) -> str:
    if "\\t" in problem:
        return "Use spaces, not tabs."
    if re.search("^```", text, re.MULTILINE):
        return "Remove the lines of ``` around it."
    if re.search(r"(?:^ *|:)[\xa0\u3000]", text, re.MULTILINE):
        return "Retype its no-break or full-width spaces as plain ones."
    return "Write `key: value`, line up the indentation, and quote a value that holds `: ` or starts with a symbol."


class _Reader:
    def __init__(self, text: str, place: Place, first_line: int) -> None:
        self.text = text
        self.place = place
        self.first_line = first_line
        self.events: Iterator[Any] = YAML(typ="base", pure=True).parse(text)
        self.count = 0

    def document(self) -> Node:
        root = Node(None, self.first_line, 0)
        for event in self.events:
            if not isinstance(event, events.NodeEvent):
                continue
            node = self.node(event, 0)
            if node.value is None:
                continue
            if root.value is not None:
                raise self.place.refuse(node.line, "a second YAML document starts here. Remove the `---` above.")
            root = node
        return root

    def node(self, event: Any, depth: int) -> Node:
        node = Node(None, self.first_line + event.start_mark.line, event.start_mark.column)
        self.check(event, node.line, depth)
        if isinstance(event, events.ScalarEvent):
            self.scalar(event, node)
            return node
        children = []
        following = next(self.events)
        while not isinstance(following, events.CollectionEndEvent):
            children.append(self.node(following, depth + 1))
            following = next(self.events)
        if isinstance(event, events.MappingStartEvent):
            node.value = self.mapping(children)
        else:
            node.value = children
        if event.flow_style:
            node.comment = self.comment(following)
        return node

    def check(self, event: Any, line: int, depth: int) -> None:
        self.count += 1
        if event.anchor is not None:
            raise self.place.refuse(line, f"YAML anchors and aliases (`&`, `*`) are not supported. {_QUOTE_IT}")
        if event.tag is not None:
            raise self.place.refuse(line, f"YAML reads a leading `!` as a tag. {_QUOTE_IT}")
        if depth > MAX_DEPTH:
            raise self.place.refuse(line, f"YAML is nested more than {MAX_DEPTH} deep. Flatten it.")
        if self.count > MAX_VALUES:
            raise self.place.refuse(line, f"the YAML holds more than {MAX_VALUES} values. Shorten it.")

    def scalar(self, event: Any, node: Node) -> None:
        node.value = event.value
        if event.style in ("|", ">"):
            return
        if event.value or event.style:
            node.comment = self.comment(event)
        if event.style:
            return
        if event.value in _NULLS:
            node.value = None
        elif node.comment and _is_cut(event.value, node.comment):
            node.value = event.value + node.comment
            node.comment = ""

    def comment(self, event: Any) -> str:
        found = re.compile(r"[ \t]+#.*").match(self.text, event.end_mark.index)
        if not found:
            return ""
        return found[0].rstrip()

    def mapping(self, children: list[Node]) -> dict[str, Node]:
        keys: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if isinstance(key.value, list | dict):
                raise self.place.refuse(key.line, f"a list or `{{...}}` stands where a key belongs. {_QUOTE_IT}")
            name = key.value or ""
            if name in keys:
                raise self.place.refuse(key.line, f"`{name}` is also set on line {keys[name].line}. Keep one.")
            keys[name] = Node(value.value, key.line, key.column, value.comment)
        return keys


def _is_cut(value: str, comment: str) -> bool:
    """YAML would cut `make fix #12` and `grep "a # b"` short; a lone word's comment, as in `30 #calls`, is one."""
    if any(value.count(quote) % 2 and quote in comment for quote in "'\""):
        return True
    if " " in value:
        return bool(re.match(r" #[^\s#]", comment))
    return not value[0].isdigit() and bool(re.match(r" #\d", comment))
