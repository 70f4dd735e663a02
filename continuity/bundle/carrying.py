"""Agents often write a bundle anew from memory. What they leave out comes back from the version before."""

from __future__ import annotations

from dataclasses import replace

from continuity.bundle import headings, names
from continuity.bundle.front import Entry
from continuity.bundle.headings import LABEL
from continuity.bundle.lines import VERBATIM, Line, visible, wrap
from continuity.bundle.sections import Section
from continuity.bundle.source import Source


def carry_over(text: str, previous: str, origin: str, *, everything: bool = False) -> str:
    """`text` with the keys and known sections that only `previous` has; with `everything`, all the rest too."""
    new, old = Source(text, origin), Source(previous, f"{origin} (the version before)")
    said = _said(new)
    result = _carry(new, old, everything)
    if everything and not said.items() <= _said(Source(result, origin)).items():
        _fence_strays(old)
        result = _carry(Source(text, origin), old, everything)
    return result


def _said(source: Source) -> dict[str, list[str]]:
    return {name: [visible(part.body) for part in parts] for name in names.ORDER if (parts := source.named(name))}


def _fence_strays(old: Source) -> None:
    """A line like `Next:` that was only prose in the old text may begin a section in the new one."""
    for section in old.sections:
        if not section.name and any(heading.section for heading in headings.find(section.body).values()):
            fenced = old.new_lines(wrap("\n".join(line.raw.rstrip("\r\n") for line in section.body)))
            section.body = [replace(line, fence=VERBATIM) for line in fenced]


def _carry(new: Source, old: Source, everything: bool) -> str:
    level = new.level if any(section.name for section in new.sections) else old.level
    _carry_keys(new, old, everything)
    present = {_identity(section) for section in new.sections}
    top = _top(old) if everything else []
    for section in old.sections[1:]:
        wanted = everything or section.name not in ("", "closing_note")
        if wanted and _identity(section) not in present and not any(section is part for part in top):
            copy = _copy(new, section, level)
            if present.isdisjoint(names.ORDER):  # then the order that the author chose stands
                new.insert_at(len(new.sections), copy)
            else:
                new.insert(copy)
    if everything:
        _carry_top(new, top)
        _carry_comments(new, old)
    return new.render()


def _identity(section: Section) -> str:
    return section.name or "#" + " ".join(section.heading.title.casefold().split())


def _carry_keys(new: Source, old: Source, comments: bool) -> None:
    names_here = {entry.name for entry in new.front.entries} | {"stamp"}
    here = "".join(raw for entry in new.front.entries for raw in entry.lines)
    for entry in old.front.entries:
        texts = [raw.rstrip("\r\n") for raw in entry.lines]
        if not entry.name:
            texts = [text for text in texts if comments and text.strip() not in here]
        elif entry.name in names_here:
            comment = entry.node.comment.strip() if entry.node else ""
            texts = [comment] if comments and comment not in here else []
        if texts:
            new.front.add(Entry(entry.name, [text + new.newline for text in texts]))


def _top(source: Source) -> list[Section]:
    """What stands above every heading, and then the title if there is one."""
    return source.sections[:1] + [s for s in source.sections[1:2] if not s.name and s.heading.level < source.level]


def _carry_top(new: Source, top: list[Section]) -> None:
    above, *title = top
    own = _top(new)
    if title and len(own) == 1 and not any(_identity(title[0]) == _identity(s) for s in new.sections):
        new.insert_at(1, _copy(new, title[0], title[0].heading.level))
    elif title and len(own) == 2 and visible(title[0].body) and not visible(own[1].body):
        own[1].body[:0] = _relined(new, title[0].body)
    if visible(above.body) and not visible(own[0].body):
        own[0].body[:0] = _relined(new, above.body)


def _carry_comments(new: Source, old: Source) -> None:
    """The comments in sections that the new text replaces go to the end of their successors."""
    homes = {_identity(section): section for section in new.sections}
    here = {comment for section in new.sections for comment in _comments(section)}
    for section in old.sections:
        lost = [text for comment in _comments(section) if comment not in here for text in comment.split("\n")]
        if lost:
            home = homes.get(_identity(section), new.sections[0])
            home.body[home.end : home.end] = new.new_lines(lost)


def _comments(section: Section) -> list[str]:
    found, parts = [], []
    for line in (*section.head, *section.body):
        if line.comment:
            parts.append(line.comment)
            if line.comment.endswith("-->"):
                found.append("\n".join(parts).strip())
                parts = []
    return found


def _copy(new: Source, section: Section, level: int) -> Section:
    """The section in the new text's line endings, with headings moved to its level."""
    heading = section.heading
    if heading.level == level or (not section.name and heading.level < level):
        return Section(heading, _relined(new, section.head), _relined(new, section.body))
    body = [replace(line, inline=False) for line in _relined(new, section.body)]
    if heading.rest and section.head[0].raw.count("**") % 2:
        body[0].raw = body[0].text + body[0].comment + new.newline
    for line in body:
        if not line.fence and (below := headings.hashes(line.text)):
            marks = "#" * max(1, min(LABEL - 1, below.level + level - heading.level))
            line.raw = line.raw.replace("#" * below.level, marks, 1)
    head = new.new_lines([f"{'#' * level} {heading.title} {section.head[0].comment}".rstrip()])
    head[0].comment = section.head[0].comment
    return Section(replace(heading, level=level, style="hashes"), head, body)


def _relined(new: Source, lines: list[Line]) -> list[Line]:
    ends = ("\r", "\n")
    return [replace(line, raw=line.raw.rstrip("\r\n") + new.newline * line.raw.endswith(ends)) for line in lines]
