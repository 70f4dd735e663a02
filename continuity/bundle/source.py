"""A bundle's text, cut into sections so that it can be changed and put together again byte for byte."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from continuity.bundle import front_matter, headings, markdown, titles
from continuity.bundle.headings import LABEL, Heading
from continuity.bundle.markdown import CJK, MAX_LINES, Line
from continuity.bundle.values import FORMAT, MAX_BYTES, STAMP_BYTES
from continuity.yamltext import Place


@dataclass(eq=False)
class Section:
    heading: Heading  # above the first heading, one with no title
    head: list[Line] = field(default_factory=list)
    body: list[Line] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.heading.section

    @property
    def lines(self) -> list[Line]:
        return self.head + self.body

    @property
    def end(self) -> int:
        """Where the body's closing blank lines begin."""
        end = len(self.body)
        while end and not self.body[end - 1].raw.strip():
            end -= 1
        return end


class Source:
    def __init__(self, text: str, origin: str) -> None:
        self.place = Place(origin, "bad_bundle")
        # Sealing must not push a bundle over the limit, so the stamp has room of its own.
        line_count = max(text.count("\n"), text.count("\r"))
        self._check_size(len(text) - STAMP_BYTES, line_count // 2)
        self.newline = _first_ending(text)
        self.bom, raws = markdown.split(text)
        self.front, taken = front_matter.split(raws, self.place)
        body = raws[taken:]
        self.content = self._content(body)
        self._check_size(len(self.content) - len(b"\0"), self.content.count(b"\n"))
        self.sections = _split(markdown.scan(body, self.place, taken + 1))

    def named(self, name: str) -> list[Section]:
        return [section for section in self.sections if section.name == name]

    def text_of(self, name: str) -> str:
        texts = [markdown.visible(section.body) for section in self.named(name)]
        return "\n\n".join(filter(None, texts))

    @property
    def known(self) -> list[Section]:
        return [section for section in self.sections if section.name]

    @property
    def lines(self) -> list[Line]:
        lines = []
        for section in self.sections:
            lines += section.lines
        return lines

    @property
    def level(self) -> int:
        """That of the known headings."""
        levels = {section.heading.level for section in self.known}
        return min(levels - {LABEL}, default=2)

    def new_lines(self, texts: list[str]) -> list[Line]:
        return [Line(text + self.newline, text) for text in texts]

    def ensure(self, name: str, language: str) -> Section:
        """The first section of that name, added if there is none."""
        found = self.named(name)
        if found:
            return found[0]
        title = titles.title_of(name, self._language() or language)
        heading = Heading(title, self.level, name, "hashes")
        marks = "#" * heading.level
        section = Section(heading, self.new_lines([f"{marks} {title}"]))
        self.insert(section)
        return section

    def insert(self, section: Section) -> None:
        self.insert_at(self._place_for(section.name), section)

    def insert_at(self, at: int, section: Section) -> None:
        self.sections.insert(at, section)
        for index in (at - 1, at):
            if not 0 <= index < len(self.sections) - 1:
                continue
            above = self.sections[index]
            if above.lines and above.end == len(above.body):
                above.body += self.new_lines([""])

    def render(self) -> str:
        top = self.front.render(self.newline)
        lines = self.lines
        if not lines:
            return self.bom + top
        raws = [self.bom]
        if top:
            raws.append(self._ended(top))
        for line, below in pairwise(lines):
            if below.inline:
                raws.append(line.raw)
            else:
                raws.append(self._ended(line.raw))
        raws.append(lines[-1].raw)
        return "".join(raws)

    def _language(self) -> str:
        """That of the first known heading, if there is one."""
        if not self.known:
            return ""
        title = self.known[0].heading.title
        if markdown.pattern_for(title, f"[{CJK}]").search(title):
            return "zh"
        return "en"

    def _place_for(self, name: str) -> int:
        """In the usual order; but last in a text with labels, which a heading above them would swallow."""
        labelled = any(section.heading.level == LABEL for section in self.known)
        if name and not labelled:
            later = titles.ORDER[titles.ORDER.index(name) + 1 :]
            for at, section in enumerate(self.sections):
                if section.name in later:
                    return at
        return len(self.sections)

    def _ended(self, raw: str) -> str:
        if raw.endswith(("\n", "\r")):
            return raw
        return raw + self.newline

    def _content(self, body: list[str]) -> bytes:
        """What the author wrote: all but what sealing adds, and line endings."""
        keys = []
        for entry in self.front.entries:
            if entry.name != "stamp":
                keys += [raw for raw in entry.lines if raw.rstrip() != f"format: {FORMAT}"]
        text = "".join([*keys, "\0", *body])
        return re.sub(r"\r\n?", "\n", text).encode(errors="surrogatepass")

    def _check_size(self, size: int, line_count: int) -> None:
        if size > MAX_BYTES:
            limit = f"{MAX_BYTES // 1024} KiB"
        elif line_count > MAX_LINES:
            limit = f"{MAX_LINES:,} lines"
        else:
            return
        message = f"the bundle is over {limit}. Move the detail into a file, and list that in `files`."
        raise self.place.refuse(1, message, "too_large")


def _first_ending(text: str) -> str:
    ending = re.search(r"\r\n?|\n", text)
    if ending:
        return ending[0]
    return "\n"


def _split(lines: list[Line]) -> list[Section]:
    """Every line lands in one section. The first is what stands above every heading, and may be empty."""
    found = headings.find(lines)
    levels: dict[str, int] = {}
    for heading in found.values():
        if heading.section:
            shallowest = levels.get(heading.section, LABEL)
            levels[heading.section] = min(heading.level, shallowest)
    sections = [Section(Heading("", LABEL, "", "none"))]
    filled = False
    has_goal = False
    for at, line in enumerate(lines):
        current = sections[-1]
        if current.name == "goal":  # a second Goal, left empty, ends as the first would
            has_goal = has_goal or filled
            filled = has_goal
        if at in found and _begins(found[at], current.heading, levels, filled):
            sections.append(_open(found[at], line))
            filled = bool(found[at].rest)
        elif current.heading.style == "underline" and len(current.head) == 1:
            current.head.append(line)
        else:
            current.body.append(line)
            filled = filled or not line.blank
    for section in sections:
        section.heading.section = section.name or titles.section_of(section.heading.title)
    return sections


def _begins(new: Heading, current: Heading, levels: dict[str, int], filled: bool) -> bool:
    """`levels` has the shallowest level at which each known section is named; `filled`: the current one has text."""
    if new.level == LABEL:
        return _label_begins(new, current, levels, filled)
    if new.level <= current.level:
        return True
    if not current.section and current.level < min(levels.values(), default=2):
        return True  # a title holds no sub-headings
    if not new.section or current.section == "closing_note":
        return False
    return new.level == levels[new.section]


def _label_begins(new: Heading, current: Heading, levels: dict[str, int], filled: bool) -> bool:
    """Prose is full of `Done: ...`, so a label counts only where no heading does its job."""
    if not new.section:
        if current.level != LABEL or new.style != current.style:
            return False
        return filled or current.section == "closing_note"
    if levels[new.section] < LABEL:
        return False
    if new.rest and new.section == current.section:
        return False
    if current.level == LABEL or not current.section:
        return True
    if current.section == "closing_note":
        return False
    return not new.rest or (current.section == "goal" and filled)


def _open(heading: Heading, line: Line) -> Section:
    if not heading.rest:
        return Section(heading, [line])
    cut = line.raw.rfind(heading.rest)
    if cut < 0 or line.comment:  # a comment may sit inside the text, or quote it
        title_end = line.raw.find(heading.title) + len(heading.title)
        cut = line.raw.find(heading.rest[0], title_end)
    head = Line(line.raw[:cut], line.raw[:cut], line.number)
    rest = Line(line.raw[cut:], heading.rest, line.number, inline=True)
    if line.comment not in head.raw:
        rest.comment = line.comment
    if head.raw.count("**") % 2:
        rest.text = rest.text.removesuffix("**")
    return Section(heading, [head], [rest])
