"""Changes to the lists of a bundle: Next, Done and Dropped."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from continuity.bundle import steps, writing
from continuity.bundle.headings import LABEL
from continuity.bundle.markdown import Line, indent, visible
from continuity.bundle.source import Section, Source
from continuity.bundle.writing import Added
from continuity.errors import Refused

_NUMBER = re.compile(r"[0-9]{1,4}(?=[.)、]\D)")
_BULLET = re.compile(r" *(?:(?:[-*+]|[0-9]{1,4}[.)]) (?:\[ \] )?|[0-9]{1,4}、)")


@dataclass(eq=False)
class _Item:
    """A step or an entry, and where it stands."""

    text: str
    done: bool
    section: Section
    span: range

    @property
    def line(self) -> Line:
        return self.section.body[self.span.start]

    @property
    def typed_number(self) -> int | None:
        found = _NUMBER.match(self.line.text)
        if found:
            return int(found[0])
        return None


def change(source: Source, chosen: Sequence[int | str], new: list[str] | None, language: str) -> list[str]:
    """Moves the `chosen` steps to Done, and replaces the rest with `new`. Returns those that are open afterwards."""
    items = _items(source, "next")
    pending = _pending(items)
    picked = {_pick(source, pending, choice) for choice in chosen}
    finished = [item for item in pending if item in picked]
    staying = [item for item in pending if item not in picked]
    remaining = [item.text for item in staying]
    if new is None or (new == remaining and source.named("next")):
        if _is_counted(pending):
            for number, item in enumerate(staying, 1):
                _set_number(item.line, number)
        _remove(source, finished, items, {})
    else:
        # Steps marked done go to Done too: as plain lines or rows they could not stay beside a new list.
        finished = _ticked(items) + finished
        remaining = new
        _replace_all(source, items, new, language)
    log(source, "done", [item.text for item in finished], language)
    return remaining


def rearrange(source: Source, wanted: Sequence[str]) -> None:
    """Adds and removes single items, in the list's own style. Only a plain list is sure to read back as `wanted`."""
    items = _items(source, "next")
    pending = _pending(items)
    if not pending:
        return
    gone, arrivals = _align(pending, wanted)
    _remove(source, gone, items, _new_lines(pending, set(gone), arrivals))


def log(source: Source, name: str, entries: Sequence[str], language: str) -> None:
    """Appends to Done or Dropped."""
    if not entries:
        return
    source.ensure(name, language)
    section = source.named(name)[-1]
    nones = [item for item in _items(source, name) if not item.text]
    texts = writing.bulleted(entries, log=True)
    writing.append_list(source, section, texts, _spans(nones)[section])


def unlog(source: Source, name: str, indexes: Collection[int]) -> None:
    """Removes entries of Done or Dropped, by their index in that field of the `Bundle`."""
    listed = _items(source, "next")
    entries = [item for item in _items(source, name) if item.text]
    entries += _ticked(listed)
    gone = [entries[at] for at in indexes]
    removed = _spans(gone)
    for section in source.named(name):
        writing.splice(source, section, {}, removed[section])
    _remove(source, gone, listed, {})


def _items(source: Source, name: str) -> list[_Item]:
    items = []
    for section in source.named(name):
        for step in steps.read(section.body, log=name != "next").items:
            span = range(step.start, step.end)
            items.append(_Item(step.text, step.done, section, span))
    return items


def _pending(items: list[_Item]) -> list[_Item]:
    return [item for item in items if item.text and not item.done]


def _ticked(items: list[_Item]) -> list[_Item]:
    return [item for item in items if item.text and item.done]


def _spans(items: list[_Item]) -> dict[Section, set[int]]:
    spans: dict[Section, set[int]] = defaultdict(set)
    for item in items:
        spans[item.section].update(item.span)
    return spans


def _pick(source: Source, pending: list[_Item], choice: int | str) -> _Item:
    if isinstance(choice, str):
        return _pick_by_words(source, pending, choice)
    if not 1 <= choice <= len(pending):
        raise _no_such_step(source, pending, f"there is no open step {choice}", "the number")
    # `state` counts the open steps, but whoever has just read the file may mean the number typed there.
    typed = [item.typed_number for item in pending]
    if typed[choice - 1] != choice and choice in typed:
        problem = f"the file's step {choice} is not open step {choice}"
        raise _no_such_step(source, pending, problem, "--done the first words")
    return pending[choice - 1]


def _pick_by_words(source: Source, pending: list[_Item], words: str) -> _Item:
    start = _flat(words).casefold()
    found = []
    for item in pending:
        if start and _flat(item.text).casefold().startswith(start):
            found.append(item)
    if len(found) != 1:
        problem = f"{len(found) or 'no'} open steps start with {words!r}"
        raise _no_such_step(source, pending, problem, "the number")
    return found[0]


def _no_such_step(source: Source, pending: list[_Item], problem: str, fix: str) -> Refused:
    if not pending:
        message = f"{problem}. No step is open, so leave out --done."
        return source.place.refuse(1, message, "no_such_step")
    message = f"{problem}. Give {fix} of one of these:"
    for number, item in enumerate(pending, 1):
        message += f"\n  {number}. {_flat(item.text)}"
    return source.place.refuse(pending[0].line.number, message, "no_such_step")


def _flat(text: str) -> str:
    return " ".join(text.split())


def _is_counted(pending: list[_Item]) -> bool:
    return all(item.typed_number == number for number, item in enumerate(pending, 1))


def _set_number(line: Line, number: int) -> None:
    """Blanks make up a lost digit, so nested lines stay in place."""
    old = _NUMBER.match(line.raw)
    if old:
        width = old.end() + 1
        label = f"{number}{line.raw[old.end()]}"
        line.raw = label.ljust(width) + line.raw[width:]


def _align(pending: list[_Item], wanted: Sequence[str]) -> tuple[list[_Item], dict[int, list[str]]]:
    """The steps that go, and the new ones by the index of the step that they go above."""
    to_come = Counter(wanted)
    gone = []
    arrivals = defaultdict(list)
    at = 0
    for text in wanted:
        while at < len(pending) and not to_come[pending[at].text]:
            gone.append(pending[at])
            at += 1
        if at < len(pending) and pending[at].text == text:
            at += 1
        else:
            arrivals[at].append(text)
        to_come[text] -= 1
    return gone + pending[at:], arrivals


def _new_lines(pending: list[_Item], gone: set[_Item], arrivals: dict[int, list[str]]) -> dict[Section, Added]:
    """The lines of the new steps. A numbered list is counted anew."""
    numbered = all(item.typed_number is not None for item in pending)
    spots = [(item, item.span.start) for item in pending]
    spots.append((pending[-1], pending[-1].span.stop))
    added: dict[Section, Added] = defaultdict(dict)
    number = 0
    for index, (item, at) in enumerate(spots):
        for text in arrivals.get(index, []):
            number += 1
            texts = added[item.section].setdefault(at, [])
            texts += writing.item(text, _bullet_like(item.line, number))
        if numbered and index < len(pending) and item not in gone:
            number += 1
            _set_number(item.line, number)
    return added


def _bullet_like(line: Line, number: int) -> str:
    found = _BULLET.match(line.text)
    if not found:
        return "- "
    return re.sub("[0-9]+", str(number), found[0])


def _remove(source: Source, gone: list[_Item], items: list[_Item], new: dict[Section, Added]) -> None:
    """Takes some of the `items` out of Next, and puts `new` lines in."""
    removed = _spans(gone)
    taken = _spans([item for item in items if item.text])
    for section in source.named("next"):
        lines = removed[section]
        added = new.get(section, {})
        emptied = lines and not added and lines >= taken[section]
        if emptied and _needs_a_list(section, lines):
            added = {_below_code(section, min(lines), lines): ["- (none)"]}
        writing.splice_list(source, section, added, lines)


def _needs_a_list(section: Section, removed: set[int]) -> bool:
    """With no list, the text beside or below it would read as steps."""
    if section.heading.level == LABEL:
        return True
    rest = [line for at, line in enumerate(section.body) if at not in removed]
    return bool(visible(rest))


def _replace_all(source: Source, items: list[_Item], new: list[str], language: str) -> None:
    section = source.ensure("next", language)
    unticked = [item for item in items if not item.done]
    if unticked:
        section = unticked[0].section
        at = unticked[0].span.start
    elif items:
        at = 0
    else:
        at = section.end
    added = {}
    if new:
        at = _below_code(section, at, _spans(items)[section])
        added[section] = {at: writing.numbered(new)}
    _remove(source, items, items, added)


def _below_code(section: Section, at: int, removed: set[int]) -> int:
    """Where a list can go: code or indented text right below it would join its last item."""
    for below, line in enumerate(section.body[at:], at):
        if below in removed:
            continue
        if line.fence or (indent(line.text) >= 2 and not line.blank):
            at = below + 1
        elif not line.blank:
            break
    return at
