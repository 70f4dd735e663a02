"""A bundle's text, taken apart so that it can be changed and put together again byte for byte."""

from __future__ import annotations

import re
from itertools import pairwise

from continuity.bundle import front, lines, names, sections
from continuity.bundle.headings import LABEL, Heading
from continuity.bundle.lines import CJK, MAX_LINES, Line
from continuity.bundle.sections import Section
from continuity.bundle.values import FORMAT, MAX_BYTES, STAMP_BYTES
from continuity.yamltext import Place, split_lines

BOM = "\ufeff"


class Source:
    def __init__(self, text: str, origin: str) -> None:
        self.place = Place(origin, "bad_bundle")
        # Sealing must not push a bundle over the limit, so the stamp has room of its own.
        self._check_size(len(text) - STAMP_BYTES, max(text.count("\n"), text.count("\r")) // 2)
        self.bom = BOM if text.startswith(BOM) else ""
        ending = re.search(r"\r\n?|\n", text)
        self.newline = ending[0] if ending else "\n"
        raws = split_lines(text.removeprefix(BOM))
        self.front, taken = front.split(raws, self.place)
        self.content = self._content(raws[taken:])
        self._check_size(len(self.content) - len(b"\0"), self.content.count(b"\n"))
        self.sections = sections.split(lines.scan(raws[taken:], self.place, taken + 1))

    def named(self, name: str) -> list[Section]:
        return [section for section in self.sections if section.name == name]

    @property
    def level(self) -> int:
        """That of the known headings."""
        return min((s.heading.level for s in self.sections if s.name and s.heading.level < LABEL), default=2)

    def new_lines(self, texts: list[str]) -> list[Line]:
        return [Line(text + self.newline, text) for text in texts]

    def ensure(self, name: str, language: str) -> Section:
        """The first section of that name, added if there is none."""
        if found := self.named(name):
            return found[0]
        if titles := [section.heading.title for section in self.sections if section.name]:
            language = "zh" if re.search(f"[{CJK}]", titles[0]) else "en"
        heading = Heading(names.title_of(name, language), self.level, name, "hashes")
        section = Section(heading, self.new_lines([f"{'#' * heading.level} {heading.title}"]))
        self.insert(section)
        return section

    def insert(self, section: Section) -> None:
        """In the usual order; but last in a text with labels, which a heading above them would swallow."""
        at = len(self.sections)
        if section.name and not any(old.name and old.heading.level == LABEL for old in self.sections):
            later = names.ORDER[names.ORDER.index(section.name) + 1 :]
            at = next((at for at, old in enumerate(self.sections) if old.name in later), at)
        self.insert_at(at, section)

    def insert_at(self, at: int, section: Section) -> None:
        self.sections.insert(at, section)
        for above in self.sections[max(0, at - 1) : min(at + 1, len(self.sections) - 1)]:
            if (above.head or above.body) and above.end == len(above.body):
                above.body += self.new_lines([""])

    def render(self) -> str:
        body = [line for section in self.sections for line in (*section.head, *section.body)]
        raws = [line.raw if below.inline else self._ended(line) for line, below in pairwise(body)]
        top = self.front.render(self.newline)
        if body:
            top = self._ended(Line(top)) if top else ""
            raws.append(body[-1].raw)
        return self.bom + top + "".join(raws)

    def _ended(self, line: Line) -> str:
        return line.raw if line.raw.endswith(("\n", "\r")) else line.raw + self.newline

    def _content(self, body: list[str]) -> bytes:
        """What the author wrote: all but what sealing adds, and line endings."""
        keys = (raw for entry in self.front.entries if entry.name != "stamp" for raw in entry.lines)
        text = "".join(raw for raw in keys if raw.rstrip() != f"format: {FORMAT}") + "\0" + "".join(body)
        return re.sub(r"\r\n?", "\n", text).encode(errors="surrogatepass")

    def _check_size(self, size: int, line_count: int) -> None:
        if size > MAX_BYTES or line_count > MAX_LINES:
            limit = f"{MAX_BYTES // 1024} KiB" if size > MAX_BYTES else f"{MAX_LINES:,} lines"
            message = f"the bundle is over {limit}. Move the detail into a file, and list that in `files`."
            raise self.place.refuse(1, message, "too_large")
