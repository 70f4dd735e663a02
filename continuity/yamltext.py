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
    text = "".join(line.rstrip("\r\n") + "\n" for line in split_lines(text.removeprefix("\ufeff")))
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
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _broken(error: Exception, text: str, place: Place, first_line: int) -> Refused:
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    mark = getattr(error, "problem_mark", None)
    if re.search("end of stream|stream end|expected ':'|expected ','", problem):
        mark = getattr(error, "context_mark", None) or mark  # where the unfinished thing began
    line = text.count("\n", 0, mark.index if mark else getattr(error, "position", 0))
    fix = "Write `key: value`, line up the indentation, and quote a value that holds `: ` or starts with a symbol."
    if "\\t" in problem:
        fix = "Use spaces, not tabs."
    elif re.search("^```", text, re.MULTILINE):
        fix = "Remove the lines of ``` around it."
    elif re.search(r"(?:^ *|:)[\xa0\u3000]", text, re.MULTILINE):
        fix = "Retype its no-break or full-width spaces as plain ones."
    return place.refuse(first_line + line, f"broken YAML ({problem}). {fix}")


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
            if isinstance(event, events.NodeEvent):
                node = self.node(event, 0)
                if root.value is not None and node.value is not None:
                    raise self.place.refuse(node.line, "a second YAML document starts here. Remove the `---` above.")
                root = root if node.value is None else node
        return root

    def node(self, event: Any, depth: int) -> Node:
        node = Node(None, self.first_line + event.start_mark.line, event.start_mark.column)
        self.check(event, node.line, depth)
        if isinstance(event, events.ScalarEvent):
            self.scalar(event, node)
            return node
        children = []
        while not isinstance(last := next(self.events), events.CollectionEndEvent):
            children.append(self.node(last, depth + 1))
        node.value = self.mapping(children) if isinstance(event, events.MappingStartEvent) else children
        node.comment = self.comment(last) if event.flow_style else ""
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
        node.comment = self.comment(event) if event.value or event.style else ""
        if event.style:
            return
        if event.value in _NULLS:
            node.value = None
        elif node.comment and _is_cut(event.value, node.comment):
            node.value, node.comment = event.value + node.comment, ""

    def comment(self, event: Any) -> str:
        found = re.compile(r"[ \t]+#.*").match(self.text, event.end_mark.index)
        return found[0].rstrip() if found else ""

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
