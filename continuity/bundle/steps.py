"""The steps in a section, whether typed as a list, a table, sub-headings or plain lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from continuity.bundle import headings, marks, names
from continuity.bundle.lines import BULLET, RULE, Line, indent, unwrap

_DIVIDER = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")
_ASIDE_COLUMN = re.compile(r"|no|n|id|step no|status|state|done|序号|编号|状态|完成")
_WRAPPED = 60  # a plain line this long that stops mid-sentence goes on in the next


@dataclass(slots=True)
class Step:
    text: str  # empty for "None" and for a bare bullet
    done: bool
    start: int  # its lines are body[start:end]
    end: int


@dataclass
class Steps:
    items: list[Step] = field(default_factory=list)
    prose: list[Line] = field(default_factory=list)  # the lines that belong to no step


def read(body: list[Line], *, log: bool = False) -> Steps:
    """In a `log` (the Done section) plain lines are items even beside a list, and marks are only text."""
    return _Reader(body, log).read()


def is_divider(text: str) -> bool:
    return "|" in text and bool(_DIVIDER.match(text))


def _cells(text: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", text.strip().strip("|"))]


def _bullet(line: Line) -> re.Match[str] | None:
    if (line.fence and not line.opens) or RULE.match(line.text):
        return None
    return BULLET.match(line.text.replace("**", "", 2) if re.match(r"\*\*(?:\d|Step \d)", line.text) else line.text)


def _title(line: Line) -> headings.Heading | None:
    return None if line.fence else headings.hashes(line.text)


def _leads_in(line: Line) -> bool:
    """A line that introduces the steps below it."""
    text = line.text.rstrip()
    return text.rstrip("*").endswith((":", "：")) or bool(re.fullmatch(r"\*\*[^*]+\*\*", text))


class _Reader:
    def __init__(self, body: list[Line], log: bool) -> None:
        self.body = body
        self.log = log
        self.steps = Steps()
        self.listed = any(line.text and (_bullet(line) or (not line.fence and is_divider(line.text))) for line in body)
        self.has_list = False  # so far
        self.group_done = False

    def read(self) -> Steps:
        at = 0
        while at < len(self.body):
            at = self.block(at)
        return self.steps

    def block(self, at: int) -> int:
        """Takes what begins at a line, and returns where the next thing begins."""
        line = self.body[at]
        if line.blank or (line.fence and not _bullet(line)) or RULE.match(line.text):
            return self.prose(at)
        if title := _title(line):
            return self.titled(at, title)
        if bullet := _bullet(line):
            width, self.has_list = bullet.end(), True
            return self.add(at, self.end_of(at, lazy=True), bullet.string[width:], width)
        if "|" in line.text and at + 1 < len(self.body) and is_divider(self.body[at + 1].text):
            return self.table(at)
        if marks.is_none(line.text.strip()):
            return self.add(at, at + 1, "", 0)
        return self.plain(at)

    def plain(self, at: int) -> int:
        line, end = self.body[at], self.end_of(at, lazy=False)
        if self.listed and _leads_in(line):
            self.group_done = marks.is_mark(line.text.strip()) or marks.read(line.text.strip("*:： "))[1]
            return self.prose(at)
        introduces = end == at + 1 and line.text.rstrip().endswith((":", "："))
        if introduces or (self.listed and not self.log) or marks.explains_none(line.text):
            return self.prose(at)
        if self.listed:  # a list indented below this line keeps its own items
            end = at + 1
        return self.add(at, end, line.text.strip(), 4)

    def prose(self, at: int) -> int:
        self.steps.prose.append(self.body[at])
        return at + 1

    def titled(self, at: int, title: headings.Heading) -> int:
        """A numbered sub-heading is a step, and so is any where there is no list; otherwise it names a group."""
        text = f"{title.title}: {title.rest}" if title.rest else title.title
        number = BULLET.match(text)
        if self.log or (title.section and not title.rest) or (self.listed and not number):
            self.group_done = title.section == "done" or marks.read(text)[1]
            return self.prose(at)
        end = at + 1
        for below in range(at + 1, len(self.body)):
            if (other := _title(self.body[below])) and other.level <= title.level:
                break
            if not self.body[below].blank and not RULE.match(self.body[below].text):
                end = below + 1
        self.group_done = False
        return self.add(at, end, text[number.end() if number else 0 :], 0)

    def table(self, at: int) -> int:
        aside = [bool(_ASIDE_COLUMN.fullmatch(names.fold(cell))) for cell in _cells(self.body[at].text)]
        end = at + 2
        while end < len(self.body) and "|" in self.body[end].text and not _bullet(self.body[end]):
            end += 1
        if self.has_list and not self.log:  # below a list of steps, a table is there to be consulted
            self.steps.prose += self.body[at:end]
            return end
        for row in range(at + 2, end):
            cells = _cells(self.body[row].text)
            said = [cell for column, cell in enumerate(cells) if column >= len(aside) or not aside[column]]
            said = [cell for cell in said or cells if cell and not cell.isdigit() and not marks.is_mark(cell)]
            first, done = marks.read(said[0] if said else "")
            text = "" if marks.is_none(first) else " — ".join([first, *said[1:]])
            ticks = [cell for cell, status in zip(cells, aside, strict=False) if status or not any(aside[1:])]
            done = done or self.group_done or any(marks.is_mark(cell) for cell in ticks)
            self.steps.items.append(Step(text, done, row, row + 1))
        return end

    def end_of(self, start: int, *, lazy: bool) -> int:
        """An item takes in what is indented below it, code, and (if `lazy`) unindented lines that touch it."""
        margin, end = indent(self.body[start].text), start + 1
        for at in range(start + 1, len(self.body)):
            line = self.body[at]
            if line.blank and not line.fence:
                continue
            inside = (line.fence and not _bullet(line)) or indent(line.text) >= margin + 2
            if not inside and not (at == end and self.runs_on(at, lazy)):
                break
            end = at + 1
        return end

    def runs_on(self, at: int, lazy: bool) -> bool:
        line, above = self.body[at], self.body[at - 1]
        if _bullet(line) or _title(line) or RULE.match(line.text) or line.text.lstrip()[0] == "|" or above.fence:
            return False
        if lazy:
            return not _leads_in(line)
        return len(above.text) >= _WRAPPED and above.text.rstrip()[-1] not in ".!?" and line.text[0].islower()

    def add(self, start: int, end: int, first: str, width: int) -> int:
        more = [line.text for line in self.body[start + 1 : end] if not line.hidden]
        text = "\n".join([first.strip(), *(_dedent(line, width) for line in more)]).strip()
        done = False
        if (value := unwrap(text)) == text:
            value, done = (marks.without_box(text), True) if self.log else marks.read(text)
            if marks.explains_none(value):
                self.steps.prose += self.body[start:end]
                return end
            value = "" if marks.is_none(value) else value
        self.steps.items.append(Step(value, done or self.group_done, start, end))
        return end


def _dedent(text: str, width: int) -> str:
    return text[1:] if text.startswith("\t") else text[min(width, len(text) - len(text.lstrip(" "))) :]
