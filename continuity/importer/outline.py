"""A handoff as a tree of parts, from its headings, its labels and tags such as `<next_action>`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from continuity.bundle import headings
from continuity.bundle.headings import LABEL, Heading
from continuity.bundle.markdown import RULE, Line
from continuity.importer import roles

_TAG = re.compile(r"\s*+<([A-Za-z]++(?:[_-][A-Za-z]++)*+)(?: [^<>]*+)?>")
_END = re.compile(r"</([A-Za-z_-]++)>\s*+$")
_HTML = re.compile(r"\w{1,2}|div|span|details|summary|table|thead|tbody|pre|code|sub|sup|strong|kbd|center|blockquote")
_DEEPEST = 20
TAG = 0  # the level of a tag: only its own end closes it


@dataclass(eq=False)
class Part:
    title: str
    level: int
    number: int  # of its first line
    parent: Part | None = None
    head: Line | None = None
    content: list[Line | Part] = field(default_factory=list)
    role: str = ""
    past: bool = False  # belongs to an earlier handoff

    @property
    def children(self) -> list[Part]:
        return [item for item in self.content if isinstance(item, Part)]

    def walk(self) -> Iterator[Part]:
        """Every part below this one, in the order of the text."""
        for child in self.children:
            yield child
            yield from child.walk()

    def ancestors(self) -> Iterator[Part]:
        part = self.parent
        while part:
            yield part
            part = part.parent


def build(lines: list[Line]) -> Part:
    root = Part("", TAG, 1)
    stack = [root]
    tags = _tags(lines)
    found = headings.find(lines)
    for at, line in enumerate(lines):
        above = found.get(at - 1)
        if above and above.style == "underline":
            continue
        if line.fence or line.blank:
            stack[-1].content.append(line)
            continue
        if _take_tag(line, tags, stack):
            continue
        heading = found.get(at)
        if not heading or heading.level == LABEL:
            heading = _label(line.text, stack[-1])
        if heading:
            _take_heading(line, heading, stack)
        else:
            _take_text(line, stack)
    return root


def _tags(lines: list[Line]) -> set[str]:
    """Those that are closed somewhere, and are not HTML."""
    tags = set()
    for line in lines:
        end = _END.search(line.text)
        if end and not line.fence and not _HTML.fullmatch(end[1]):
            tags.add(end[1])
    return tags


def _label(text: str, current: Part) -> Heading | None:
    """One that we can map, or one that ends another."""
    if not current.role:
        text = re.sub(r"^[-*] (?=\*\*)", "", text)  # `- **Goal**: text` among other facts
    label = headings.label(text, roles.label_role)
    if not label:
        return None
    if not label.section:
        if current.level == LABEL and current.content:
            return label
        return None
    if label.rest and label.section == current.role:
        return None
    return label


def _take_heading(line: Line, heading: Heading, stack: list[Part]) -> None:
    while stack[-1].level >= heading.level:
        stack.pop()
    _open(heading.title, heading.level, line, heading.rest, stack)


def _take_text(line: Line, stack: list[Part]) -> None:
    if _ends(line, stack[-1]):
        stack.pop()
    stack[-1].content.append(line)


def _ends(line: Line, part: Part) -> bool:
    in_list = part.level == LABEL and part.head and part.head.text.startswith(("- ", "* "))
    if in_list and line.text[0] in "-*":
        return True  # a label in a list ends with its item
    if part.role == "next" and part.level != TAG and RULE.match(line.text):
        return _has_text(part)  # below a rule, text is about something else
    return False


def _has_text(part: Part) -> bool:
    return any(isinstance(item, Part) or not item.blank for item in reversed(part.content))


def _take_tag(line: Line, tags: set[str], stack: list[Part]) -> bool:
    """Whether the line opens or closes a tag."""
    text = line.text
    end = _END.search(text)
    if end:
        text = text[: end.start()]
    start = _TAG.match(line.text)
    opened = False
    if start and start[1] in tags and len(stack) < _DEEPEST:
        _open(f"<{start[1]}>", TAG, line, text[start.end() :].strip(), stack)
        opened = True
    if not end:
        return opened
    closed = [at for at, part in enumerate(stack) if part.title == f"<{end[1]}>"]
    if not closed:
        return opened
    if not opened:
        stack[-1].content.append(replace(line, text=text))
    del stack[closed[-1] :]
    return True


def _open(title: str, level: int, line: Line, rest: str, stack: list[Part]) -> None:
    part = Part(title, level, line.number, stack[-1], line, role=roles.role_of(title))
    if rest:
        part.content.append(replace(line, text=rest))
    stack[-1].content.append(part)
    stack.append(part)
