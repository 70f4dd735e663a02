"""A handoff as a tree of parts, from its headings, its labels and tags such as `<next_action>`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from continuity.bundle import headings
from continuity.bundle.headings import LABEL, Heading
from continuity.bundle.lines import RULE, Line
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
    tags = {end[1] for line in lines if not line.fence and (end := _END.search(line.text))}
    tags = {tag for tag in tags if not _HTML.fullmatch(tag)}
    found, stack = headings.find(lines), [root]
    for at, line in enumerate(lines):
        if at - 1 in found and found[at - 1].style == "underline":
            continue
        if line.fence or line.blank:
            stack[-1].content.append(line)
        elif not _tagged(line, tags, stack):
            heading = found.get(at)
            if not heading or heading.level == LABEL:
                heading = _label(line.text, stack[-1])
            _headed(line, heading, stack)
    return root


def _label(text: str, current: Part) -> Heading | None:
    """One that we can map, or one that ends another."""
    listed = re.match(r"[-*] (?=\*\*)", text) if not current.role else None  # `- **Goal**: text` among other facts
    label = headings.label(text[listed.end() if listed else 0 :], roles.label_role)
    if not label or (label.rest and label.section and label.section == current.role):
        return None
    return label if label.section or (current.level == LABEL and current.content) else None


def _headed(line: Line, heading: Heading | None, stack: list[Part]) -> None:
    if not heading:
        top = stack[-1]
        if top.level == LABEL and top.head and top.head.text.startswith(("- ", "* ")) and line.text[0] in "-*":
            stack.pop()  # a label in a list ends with its item
        elif top.role == "next" and top.level != TAG and RULE.match(line.text) and _has_text(top):
            stack.pop()  # below a rule, text is about something else
        stack[-1].content.append(line)
        return
    while stack[-1].level >= heading.level:
        stack.pop()
    _open(heading.title, heading.level, line, heading.rest, stack)


def _has_text(part: Part) -> bool:
    return any(isinstance(item, Part) or not item.blank for item in reversed(part.content))


def _tagged(line: Line, tags: set[str], stack: list[Part]) -> bool:
    text, end = line.text, _END.search(line.text)
    start = _TAG.match(text)
    opens = bool(start and start[1] in tags and len(stack) < _DEEPEST)
    if start and opens:
        _open(f"<{start[1]}>", TAG, line, text[start.end() : end.start() if end else None].strip(), stack)
    closed = [at for at, part in enumerate(stack) if end and part.title == f"<{end[1]}>"]
    if end and closed:
        if not opens:
            stack[-1].content.append(replace(line, text=text[: end.start()]))
        del stack[closed[-1] :]
    return opens or bool(closed)


def _open(title: str, level: int, line: Line, rest: str, stack: list[Part]) -> None:
    part = Part(title, level, line.number, stack[-1], line, role=roles.role_of(title))
    if rest:
        part.content.append(replace(line, text=rest))
    stack[-1].content.append(part)
    stack.append(part)
