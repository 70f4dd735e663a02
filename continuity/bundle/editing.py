"""Changes to a bundle's text. Each touches only the lines that it must."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from continuity.bundle import keys as front_keys
from continuity.bundle import marks, spelling, steps
from continuity.bundle.headings import LABEL
from continuity.bundle.lines import BULLET, RULE, VERBATIM, Line, visible
from continuity.bundle.reading import parse, read, text_of
from continuity.bundle.sections import Section
from continuity.bundle.source import Source
from continuity.bundle.steps import Step
from continuity.structs import Json

Placed = list[tuple[Section, Step]]
_NUMBER = re.compile(r"[0-9]{1,4}(?=[.)、]\D)")
_BULLET = re.compile(r" *(?:(?:[-*+]|[0-9]{1,4}[.)]) (?:\[ \] )?|[0-9]{1,4}、)")


def update(
    text: str,
    origin: str,
    *,
    goal: str | None = None,
    next: Sequence[str] | None = None,
    done: Sequence[int | str] = (),
    keys: Mapping[str, object] | None = None,
    note: str = "",
    constraints: Sequence[str] = (),
    language: str = "en",
) -> str:
    """`done` names open steps as they stand in `text`, by number or first words; `next` replaces the rest.

    `note` is added to the Closing note, and each of `constraints` to the Constraints unless it is there.
    """
    source = Source(text, origin)
    wanted: Json = {}
    for name, value in (keys or {}).items():
        front_keys.put(source.front, name, value, source.newline)
    if goal is not None:
        wanted["goal"] = spelling.normal(goal)
        _set_text(source, "goal", wanted["goal"], language)
    if note:
        wanted["closing_note"] = "\n\n".join(filter(None, (text_of(source, "closing_note"), spelling.normal(note))))
        _set_text(source, "closing_note", wanted["closing_note"], language)
    if constraints:
        _add_items(source, "constraints", constraints, language)
    if done or next is not None:
        new = None if next is None else [spelling.normal(step) for step in next if step.strip()]
        wanted["next"] = _change_steps(source, done, new, language)
    result = source.render()
    bundle = parse(result, origin)
    for name, value in wanted.items():
        if getattr(bundle, name) != value:
            message = f"the layout of this bundle would change what the new {name} says. Edit the file itself."
            raise source.place.refuse(1, message)
    return result


def with_text(text: str, origin: str, name: str, value: str, language: str, *, items: Sequence[str] = ()) -> str:
    """The text in which a section of prose says `value`, and then `items`."""
    source = Source(text, origin)
    _set_text(source, name, value, language)
    _add_items(source, name, items, language)
    return source.render()


def with_steps(text: str, origin: str, wanted: Sequence[str], language: str) -> str:
    """The text in which just these steps are open. Those that stay keep their lines, where the layout allows."""
    source = Source(text, origin)
    before = read(source)
    if before.next == list(wanted):
        return text
    placed = _placed(source, "next")
    pending = [(section, step) for section, step in placed if step.text and not step.done]
    if pending:
        gone, arrivals = _align(pending, wanted)
        _remove(source, gone, placed, _new_lines(pending, gone, arrivals))
        result = source.render()
        after = parse(result, origin)
        if (after.next, after.done, after.other) == (list(wanted), before.done, before.other):
            return result
    return update(text, origin, next=wanted, language=language)


def with_entries(
    text: str, origin: str, name: str, language: str, *, add: Sequence[str] = (), remove: Collection[int] = ()
) -> str:
    """Adds items to Done or Dropped, and removes others by their index in that field of the `Bundle`."""
    source = Source(text, origin)
    entries = [(section, step) for section, step in _placed(source, name) if step.text]
    logged = len(entries)
    listed = _placed(source, "next")
    entries += [(section, step) for section, step in listed if step.text and step.done]
    removed = _spans([entries[at] for at in remove if at < logged])
    for section in source.named(name):
        _splice(source, section, {}, removed.get(id(section), set()))
    _remove(source, [entries[at] for at in remove if at >= logged], listed)
    _log(source, list(add), language, name)
    return source.render()


def take_closing_note(text: str, origin: str) -> tuple[str, str]:
    """The text with its Closing note emptied, and the note."""
    source = Source(text, origin)
    if not (note := text_of(source, "closing_note")):
        return text, ""
    for section in source.named("closing_note"):
        _replace_body(source, section, [])
    return source.render(), note


def with_stamp(text: str, origin: str, stamp: Json) -> str:
    source = Source(text, origin)
    front_keys.put_stamp(source.front, stamp, source.newline)
    return source.render()


def _set_text(source: Source, name: str, value: str, language: str) -> None:
    if source.named(name) and text_of(source, name) == value:
        return
    first = source.ensure(name, language)
    texts = spelling.text(value, labelled=first.heading.level == LABEL)
    for section in source.named(name):
        _replace_body(source, section, texts if section is first else [])


def _add_items(source: Source, name: str, items: Sequence[str], language: str) -> None:
    old = text_of(source, name)
    present = {line.lstrip("-*+ ") for line in old.split("\n")}
    texts = []
    for item in dict.fromkeys(spelling.normal(item).strip() for item in items):
        if item and item not in present:
            texts += spelling.hang(item.split("\n"), "- ")
    if not texts:
        return
    if marks.is_none(old.removeprefix("- ")):
        _set_text(source, name, "\n".join(texts), language)
        return
    section = source.named(name)[-1]
    fenced = any(line.fence == VERBATIM for line in section.body)
    if fenced or spelling.text("\n".join(texts)) != texts:
        _set_text(source, name, "\n".join([old, *texts]), language)
        return
    at = _end_of_text(section)
    _splice(source, section, {at: _set_off(section, at, texts, set())}, set())


def _placed(source: Source, name: str) -> Placed:
    placed = []
    for section in source.named(name):
        for step in steps.read(section.body, log=name != "next").items:
            placed.append((section, step))
    return placed


def _align(pending: Placed, wanted: Sequence[str]) -> tuple[Placed, dict[int, list[str]]]:
    """The steps that go, and the new ones by the index of the step that they go above."""
    to_come = Counter(wanted)
    gone = []
    arrivals: dict[int, list[str]] = {}
    at = 0
    for text in wanted:
        while at < len(pending) and not to_come[pending[at][1].text]:
            gone.append(pending[at])
            at += 1
        if at < len(pending) and pending[at][1].text == text:
            at += 1
        else:
            arrivals.setdefault(at, []).append(text)
        to_come[text] -= 1
    return gone + pending[at:], arrivals


def _new_lines(pending: Placed, gone: Placed, arrivals: dict[int, list[str]]) -> dict[int, dict[int, list[str]]]:
    """The lines of the new steps, in the list's own style. A numbered list is counted anew."""
    leaving = {id(step) for _, step in gone}
    numbered = None not in _typed_numbers(pending)
    added: dict[int, dict[int, list[str]]] = {}
    number = 0
    for index in range(len(pending) + 1):
        section, step = pending[min(index, len(pending) - 1)]
        line = section.body[step.start]
        at = step.start
        if index == len(pending):
            at = step.end
        for text in arrivals.get(index, []):
            number += 1
            texts = added.setdefault(id(section), {}).setdefault(at, [])
            texts += spelling.item(text, _bullet_like(line, number))
        if numbered and index < len(pending) and id(step) not in leaving:
            number += 1
            _set_number(line, number)
    return added


def _bullet_like(line: Line, number: int) -> str:
    found = _BULLET.match(line.text)
    if not found:
        return "- "
    return re.sub("[0-9]+", str(number), found[0])


def _set_number(line: Line, number: int) -> None:
    """Blanks make up a lost digit, so nested lines stay in place."""
    old = _NUMBER.match(line.raw)
    if old:
        width = old.end() + 1
        label = f"{number}{line.raw[old.end()]}"
        line.raw = label.ljust(width) + line.raw[width:]


def _end_of_text(section: Section) -> int:
    for at in reversed(range(len(section.body))):
        line = section.body[at]
        if line.raw.strip() and not RULE.match(line.text):
            return at + 1
    return 0


def _replace_body(source: Source, section: Section, texts: list[str]) -> None:
    solid = [at for at, line in enumerate(section.body) if not line.blank and not RULE.match(line.text)]
    start, end = (solid[0], solid[-1] + 1) if solid else (section.end, section.end)
    while start and section.body[start - 1].comment and not section.body[start - 1].comment.endswith("-->"):
        start -= 1  # the text begins on the last line of a comment
    _splice(source, section, {start: texts}, set(range(start, end)))


def _splice(source: Source, section: Section, added: dict[int, list[str]], removed: set[int]) -> None:
    """Adds lines above the given indexes and removes others, whose comments stay."""
    old, body = section.body, []
    if old and old[0].inline and (0 in removed or added.get(0)):
        head = section.head[0].raw.rstrip()
        section.head = source.new_lines([head + "**" * (head.count("**") % 2)])
        old[0].inline = False
    for at, line in enumerate(old):
        body += source.new_lines(added.get(at, []))
        if at not in removed or line.hidden:
            body.append(line)
        elif line.comment:
            body.append(Line(line.comment + source.newline, comment=line.comment))
    section.body = body + source.new_lines(added.get(len(old), []))


def _change_steps(source: Source, chosen: Sequence[int | str], new: list[str] | None, language: str) -> list[str]:
    """Returns the steps that are open afterwards."""
    placed = [(section, step) for section in source.named("next") for step in steps.read(section.body).items]
    pending = [(section, step) for section, step in placed if step.text and not step.done]
    numbers = sorted({_number(source, pending, choice) for choice in chosen})
    finished = [pending[number - 1] for number in numbers]
    remaining = [step.text for number, (_, step) in enumerate(pending, 1) if number not in numbers]
    if new is None or (new == remaining and source.named("next")):
        _renumber(pending, numbers)
        _remove(source, finished, placed)
    else:
        # Steps marked done go to Done too: as plain lines or rows they could not stay beside a new list.
        finished = [(section, step) for section, step in placed if step.text and step.done] + finished
        _replace_steps(source, placed, new, language)
    _log(source, [step.text for _, step in finished], language)
    return remaining if new is None else new


def _number(source: Source, pending: Placed, choice: int | str) -> int:
    texts = [" ".join(step.text.split()) for _, step in pending]
    if isinstance(choice, str):
        start = " ".join(choice.split()).casefold()
        found = [number for number, text in enumerate(texts, 1) if start and text.casefold().startswith(start)]
        problem, fix = f"{len(found) or 'no'} open steps start with {choice!r}", "the number"
    else:
        found = [choice] if 1 <= choice <= len(pending) else []
        problem, fix = f"there is no open step {choice}", "the number"
        # `state` counts the open steps, but whoever has just read the file may mean the number typed there.
        typed = _typed_numbers(pending)
        if found and typed[choice - 1] != choice and choice in typed:
            found, problem, fix = [], f"the file's step {choice} is not open step {choice}", "--done the first words"
    if len(found) != 1:
        listing = "".join(f"\n  {number}. {text}" for number, text in enumerate(texts, 1))
        fix = f"Give {fix} of one of these:{listing}" if pending else "No step is open, so leave out --done."
        line = pending[0][0].body[pending[0][1].start].number if pending else 1
        raise source.place.refuse(line, f"{problem}. {fix}", "no_such_step")
    return found[0]


def _typed_numbers(pending: Placed) -> list[int | None]:
    labels = (_NUMBER.match(section.body[step.start].text) for section, step in pending)
    return [int(label[0]) if label else None for label in labels]


def _renumber(pending: Placed, gone: list[int]) -> None:
    """Keeps a list that counted the open steps doing so."""
    if _typed_numbers(pending) != list(range(1, len(pending) + 1)):
        return
    staying = (item for number, item in enumerate(pending, 1) if number not in gone)
    for number, (section, step) in enumerate(staying, 1):
        _set_number(section.body[step.start], number)


def _spans(placed: Placed) -> dict[int, set[int]]:
    """The lines that some steps take, by the `id` of their section."""
    spans: dict[int, set[int]] = {}
    for section, step in placed:
        spans.setdefault(id(section), set()).update(range(step.start, step.end))
    return spans


def _remove(source: Source, gone: Placed, placed: Placed, new: dict[int, dict[int, list[str]]] | None = None) -> None:
    removed, taken = _spans(gone), _spans([(section, step) for section, step in placed if step.text])
    for section in source.named("next"):
        lines, added = removed.get(id(section), set()), (new or {}).get(id(section), {})
        emptied = lines and not added and lines >= taken.get(id(section), set())
        prose = visible([line for at, line in enumerate(section.body) if at not in lines])
        if emptied and (prose or section.heading.level == LABEL):
            # With no list, the text beside or below it would read as steps.
            added = {_below_code(section, min(lines), lines): ["- (none)"]}
        _splice(source, section, {at: _set_off(section, at, texts, lines) for at, texts in added.items()}, lines)


def _replace_steps(source: Source, placed: Placed, new: list[str], language: str) -> None:
    first = source.ensure("next", language)
    spots = ((section, step.start) for section, step in placed if not step.done)
    section, at = next(spots, (first, 0 if any(step.done for _, step in placed) else first.end))
    at = _below_code(section, at, _spans(placed).get(id(section), set()))
    texts = [text for number, step in enumerate(new, 1) for text in spelling.item(step, f"{number}. ")]
    _remove(source, placed, placed, {id(section): {at: texts}} if texts else None)


def _below_code(section: Section, at: int, removed: set[int]) -> int:
    """Where a list can go: code right below it would join its last item."""
    for below, line in enumerate(section.body[at:], at):
        if below not in removed and line.fence:
            at = below + 1
        elif below not in removed and not line.blank:
            break
    return at


def _log(source: Source, finished: list[str], language: str, name: str = "done") -> None:
    if not finished:
        return
    source.ensure(name, language)
    section = source.named(name)[-1]
    items = steps.read(section.body, log=True).items
    nones = {at for step in items if not step.text for at in range(step.start, step.end)}
    at = _end_of_text(section)
    texts = [text for step in finished for text in spelling.item(step, "- ", log=True)]
    _splice(source, section, {at: _set_off(section, at, texts, nones)}, nones)


def _set_off(section: Section, at: int, texts: list[str], removed: set[int]) -> list[str]:
    """A list with the blank lines that keep it out of a table above, and prose below out of its last item."""
    below = next((section.body[n] for n in range(at, len(section.body)) if n not in removed), Line(""))
    in_table = at > 0 and section.body[at - 1].text.lstrip().startswith("|")
    return [""] * in_table + texts + [""] * (not below.blank and not BULLET.match(below.text))
