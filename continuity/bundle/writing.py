"""Values as lines of Markdown, and those lines put into a section.

A value is written plain where it reads back unchanged, and otherwise inside a `verbatim` fence.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from continuity.bundle import boxes, headings, markdown, marks, steps
from continuity.bundle.headings import LABEL
from continuity.bundle.markdown import BULLET, RULE, VERBATIM, Line
from continuity.bundle.source import Section, Source
from continuity.errors import Refused
from continuity.yamltext import Place

Added = dict[int, list[str]]  # new lines, by the index of the line that they go above


def normal(value: str) -> str:
    """A value takes on the file's line endings, and a blank one is empty."""
    if not value.strip():
        return ""
    return re.sub(r"\r\n?", "\n", value)


def prose(value: str, *, labelled: bool = False) -> list[str]:
    """A section's body. One that is `labelled` (`**Goal**`) would end at any other label."""
    if not value:
        return []
    plain = value.split("\n")
    scanned = _scan(plain, labelled)
    if scanned and markdown.visible(scanned) == value:
        return plain
    return markdown.wrap(value)


def item(value: str, bullet: str, *, log: bool = False) -> list[str]:
    plain = _hang(value.split("\n"), bullet)
    if not log and boxes.finish(_scan(plain)):  # or sealing would tick it
        plain = _hang(value.split("\n"), f"{bullet}[ ] ")
    found = steps.read(_scan(plain), log=log).items
    if len(found) == 1 and found[0].text == value and found[0].done == log:
        return plain
    return _hang(markdown.wrap(value), bullet)


def bulleted(values: Sequence[str], *, log: bool = False) -> list[str]:
    texts = []
    for value in values:
        texts += item(value, "- ", log=log)
    return texts


def numbered(values: Sequence[str]) -> list[str]:
    texts = []
    for number, value in enumerate(values, 1):
        texts += item(value, f"{number}. ")
    return texts


def set_prose(source: Source, name: str, value: str, language: str) -> None:
    if source.named(name) and source.text_of(name) == value:
        return
    first = source.ensure(name, language)
    replace_body(source, first, prose(value, labelled=first.heading.level == LABEL))
    for section in source.named(name)[1:]:
        replace_body(source, section, [])


def add_to_prose(source: Source, name: str, values: Sequence[str], language: str) -> None:
    """Appends as list items the values that the section does not have."""
    old = source.text_of(name)
    present = {markdown.without_bullet(line) for line in old.split("\n")}
    texts = []
    for value in values:
        value = normal(value).strip()
        if value and value not in present:
            present.add(value)
            texts += _hang(value.split("\n"), "- ")
    if not texts:
        return
    new = "\n".join(texts)
    if marks.is_none(markdown.without_bullet(old)):
        set_prose(source, name, new, language)
        return
    section = source.named(name)[-1]
    fenced = any(line.fence == VERBATIM for line in section.body)
    if fenced or prose(new) != texts:
        set_prose(source, name, f"{old}\n{new}", language)
    else:
        append_list(source, section, texts)


def replace_body(source: Source, section: Section, texts: list[str]) -> None:
    solid = markdown.solid_range(section.body) or range(section.end, section.end)
    start = solid.start
    while start and _is_in_comment(section.body[start - 1]):
        start -= 1  # the text begins on the last line of a comment
    splice(source, section, {start: texts}, range(start, solid.stop))


def append_list(source: Source, section: Section, texts: list[str], removed: Collection[int] = ()) -> None:
    """Below the section's text and comments, and above a closing rule."""
    at = section.end
    while at and _is_spacing(section.body[at - 1]):
        at -= 1
    splice_list(source, section, {at: texts}, removed)


def splice_list(source: Source, section: Section, added: Added, removed: Collection[int]) -> None:
    """`splice`, with the blank lines that keep a list out of a table above, and prose below out of its last item."""
    spaced = {}
    for at, texts in added.items():
        if at and section.body[at - 1].text.lstrip().startswith("|"):
            texts = ["", *texts]
        below = _first_staying(section, at, removed)
        if not below.blank and not BULLET.match(below.text):
            texts = [*texts, ""]
        spaced[at] = texts
    splice(source, section, spaced, removed)


def splice(source: Source, section: Section, added: Added, removed: Collection[int]) -> None:
    """Adds lines and removes others, whose comments stay."""
    old = section.body
    if old and old[0].inline and (0 in removed or added.get(0)):
        _end_heading(source, section)
    body = []
    for at, line in enumerate(old):
        body += source.new_lines(added.get(at, []))
        if at not in removed or line.hidden:
            body.append(line)
        elif line.comment:
            body.append(Line(line.comment + source.newline, comment=line.comment))
    body += source.new_lines(added.get(len(old), []))
    section.body = body


def _end_heading(source: Source, section: Section) -> None:
    """Gives a heading such as `Goal: text` a line of its own."""
    head = section.head[0].raw.rstrip()
    if head.count("**") % 2:
        head += "**"
    section.head = source.new_lines([head])
    section.body[0].inline = False


def _first_staying(section: Section, start: int, removed: Collection[int]) -> Line:
    for at in range(start, len(section.body)):
        if at not in removed:
            return section.body[at]
    return Line("")


def _is_in_comment(line: Line) -> bool:
    return bool(line.comment) and not line.comment.endswith("-->")


def _is_spacing(line: Line) -> bool:
    return not line.raw.strip() or bool(RULE.match(line.text))


def _hang(texts: list[str], bullet: str) -> list[str]:
    margin = " " * len(bullet.removesuffix("[ ] "))
    lines = [bullet + texts[0]]
    for text in texts[1:]:
        if text:
            text = margin + text
        lines.append(text)
    return lines


def _scan(texts: list[str], labelled: bool = False) -> list[Line]:
    """Nothing, if any of the lines could be taken for structure in some document."""
    try:
        scanned = markdown.scan(texts, Place("", ""))
    except Refused:
        return []
    for line in scanned:
        if not line.fence and RULE.match(line.text):
            return []
    for heading in headings.find(scanned).values():
        if labelled or heading.section or heading.level < LABEL:
            return []
    return scanned
