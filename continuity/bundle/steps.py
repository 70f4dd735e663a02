"""The steps in a section.

The manual promises a list. Tables, sub-headings and plain lines are read too, so that no step goes unseen.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from continuity.bundle import headings, marks, titles
from continuity.bundle.markdown import BULLET, RULE, Line, indent, unwrap, without_bullet

_DIVIDER = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")
_BOLD_NUMBER = re.compile(r"\*\*(?:\d|Step \d)")
_ASIDE_COLUMN = re.compile(r"|no|n|id|step no|status|state|progress|done|序号|编号|状态|进度|完成")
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
    """In a `log` (Done or Dropped) plain lines are items even beside a list, and marks are only text."""
    return _Reader(body, log).read()


def is_divider(text: str) -> bool:
    return "|" in text and bool(_DIVIDER.match(text))


class _Reader:
    """Each method that takes what begins at a line returns where the next thing begins."""

    def __init__(self, body: list[Line], log: bool) -> None:
        self.body = body
        self.log = log
        self.steps = Steps()
        self.listed = any(map(_is_listing, body))
        self.has_list = False  # so far
        self.group_done = False

    def read(self) -> Steps:
        at = 0
        while at < len(self.body):
            at = self.block(at)
        return self.steps

    def block(self, at: int) -> int:
        line = self.body[at]
        if not line.solid or _is_code(line):
            return self.prose(at)
        title = _title(line)
        if title:
            return self.titled(at, title)
        bullet = _bullet(line)
        if bullet:
            self.has_list = True
            width = bullet.end()
            end = self.end_of(at, lazy=True)
            return self.add(at, end, bullet.string[width:], width)
        if self.starts_table(at):
            return self.table(at)
        if marks.is_none(line.text.strip()):
            return self.add(at, at + 1, "", 0)
        return self.plain(at)

    def plain(self, at: int) -> int:
        line = self.body[at]
        if self.listed and _leads_in(line):
            self.group_done = marks.introduces_done(line.text)
            return self.prose(at)
        if self.listed and not self.log:
            return self.prose(at)
        end = self.end_of(at, lazy=False)
        introduces = end == at + 1 and line.text.rstrip().endswith((":", "："))
        if introduces or marks.explains_none(line.text):
            return self.prose(at)
        if self.listed:  # a list indented below this line keeps its own items
            end = at + 1
        return self.add(at, end, line.text.strip(), 4)

    def prose(self, at: int) -> int:
        self.steps.prose.append(self.body[at])
        return at + 1

    def titled(self, at: int, title: headings.Heading) -> int:
        """A numbered sub-heading is a step, and so is any where there is no list; otherwise it names a group."""
        text = title.title
        if title.rest:
            text += f": {title.rest}"
        names_section = title.section and not title.rest
        above_list = self.listed and not BULLET.match(text)
        if self.log or names_section or above_list:
            self.group_done = title.section == "done" or marks.read(text)[1]
            return self.prose(at)
        end = at + 1
        for below in range(at + 1, len(self.body)):
            other = _title(self.body[below])
            if other and other.level <= title.level:
                break
            if self.body[below].solid:
                end = below + 1
        self.group_done = False
        return self.add(at, end, without_bullet(text), 0)

    def starts_table(self, at: int) -> bool:
        if "|" not in self.body[at].text or at + 1 == len(self.body):
            return False
        return is_divider(self.body[at + 1].text)

    def table(self, at: int) -> int:
        end = at + 2
        while end < len(self.body) and _is_row(self.body[end]):
            end += 1
        if self.has_list and not self.log:  # below a list of steps, a table is there to be consulted
            self.steps.prose += self.body[at:end]
            return end
        asides = set()
        for column, title in enumerate(_cells(self.body[at])):
            if _ASIDE_COLUMN.fullmatch(titles.fold(title)):
                asides.add(column)
        for row in range(at + 2, end):
            text, done = _row(_cells(self.body[row]), asides)
            self.steps.items.append(Step(text, done or self.group_done, row, row + 1))
        return end

    def end_of(self, start: int, *, lazy: bool) -> int:
        """An item takes in what is indented below it, code, and (if `lazy`) unindented lines that touch it."""
        margin = indent(self.body[start].text)
        end = start + 1
        for at in range(start + 1, len(self.body)):
            line = self.body[at]
            if line.blank and not line.fence:
                continue
            inside = _is_code(line) or indent(line.text) >= margin + 2
            if not inside and not (at == end and self.runs_on(at, lazy)):
                break
            end = at + 1
        return end

    def runs_on(self, at: int, lazy: bool) -> bool:
        line = self.body[at]
        above = self.body[at - 1]
        if _bullet(line) or _title(line) or RULE.match(line.text):
            return False
        if line.text.lstrip()[0] == "|" or above.fence:
            return False
        if lazy:
            return not _leads_in(line)
        if len(above.text) < _WRAPPED or above.text.rstrip()[-1] in ".!?":
            return False
        return line.text[0].islower()

    def add(self, start: int, end: int, first: str, width: int) -> int:
        texts = [first.strip()]
        for line in self.body[start + 1 : end]:
            if not line.hidden:
                texts.append(_dedent(line.text, width))
        text = "\n".join(texts).strip()
        value = unwrap(text)
        done = False
        if value == text:
            value, done = self.unmarked(text)
            if marks.explains_none(value):
                self.steps.prose += self.body[start:end]
                return end
            if marks.is_none(value):
                value = ""
        self.steps.items.append(Step(value, done or self.group_done, start, end))
        return end

    def unmarked(self, text: str) -> tuple[str, bool]:
        if self.log:
            return marks.without_box(text), True
        return marks.read(text)


def _bullet(line: Line) -> re.Match[str] | None:
    if line.fence and not line.opens:
        return None
    if RULE.match(line.text):
        return None
    if _BOLD_NUMBER.match(line.text):
        return BULLET.match(line.text.replace("**", "", 2))
    return BULLET.match(line.text)


def _title(line: Line) -> headings.Heading | None:
    if line.fence:
        return None
    return headings.hashes(line.text)


def _is_code(line: Line) -> bool:
    return bool(line.fence) and not _bullet(line)


def _is_listing(line: Line) -> bool:
    if line.text and _bullet(line):
        return True
    return not line.fence and is_divider(line.text)


def _leads_in(line: Line) -> bool:
    """A line that introduces the steps below it."""
    text = line.text.rstrip()
    if text.rstrip("*").endswith((":", "：")):
        return True
    return bool(re.fullmatch(r"\*\*[^*]+\*\*", text))


def _is_row(line: Line) -> bool:
    return "|" in line.text and not _bullet(line)


def _cells(line: Line) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.text.strip().strip("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _row(cells: list[str], asides: set[int]) -> tuple[str, bool]:
    """A row's text, and whether it is done. `asides` are the columns of numbers and statuses."""
    done = any(marks.is_mark(cell) for column, cell in enumerate(cells) if column in asides)
    if asides <= {0}:  # no column is for the status, so a word such as "completed" is only a word
        done = done or any(map(marks.is_tick, cells))
    own = [cell for column, cell in enumerate(cells) if column not in asides]
    said = []
    for cell in own or cells:
        if cell and not cell.isdigit() and not marks.is_tick(cell):
            said.append(cell)
    if not said:
        return "", done
    first, marked = marks.read(said[0])
    if marks.is_none(first):
        return "", done or marked
    return " — ".join([first, *said[1:]]), done or marked


def _dedent(text: str, width: int) -> str:
    if text.startswith("\t"):
        return text[1:]
    spaces = len(text) - len(text.lstrip(" "))
    return text[min(width, spaces) :]
