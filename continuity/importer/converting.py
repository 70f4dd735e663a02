"""From the chosen parts to a bundle's text."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from continuity import yamltext
from continuity.bundle import front_matter, headings, markdown, steps, titles, writing
from continuity.bundle.markdown import MAX_LINES, Line, visible
from continuity.bundle.reading import validate
from continuity.errors import Refused
from continuity.importer import choosing, history, outline, roles
from continuity.importer.outline import TAG, Part
from continuity.yamltext import Place

MAX_BYTES = 2 * 1024 * 1024
_SECTION_BYTES = 32 * 1024  # a longer section is better read in the source
_EXAMPLES = {
    "--goal": '--goal "what is true when the work is done"',
    "--next": '--next "the first step"',
}


@dataclass
class Imported:
    text: str
    mapped: list[tuple[str, str]]  # a heading of the source, and the English name of the section that it became
    unmapped: list[str]  # headings whose text is only in the source


@dataclass
class _Draft:
    language: str
    sections: dict[str, list[str]] = field(default_factory=dict)
    taken: list[Part] = field(default_factory=list)

    def offer(self, name: str, texts: list[str], parts: list[Part]) -> None:
        """Takes a section if it has text that sealing would accept."""
        trial = _Draft(self.language, {"goal": ["x"], name: texts}).render()
        if not texts or len(trial.encode(errors="replace")) > _SECTION_BYTES:
            return
        with contextlib.suppress(Refused):
            validate(trial, "")
            self.sections[name] = texts
            self.taken += parts

    def render(self) -> str:
        lines = []
        for name in titles.ORDER:
            if name in self.sections:
                title = titles.title_of(name, self.language)
                lines += [f"## {title}", *self.sections[name], ""]
        return "\n".join(lines)


def convert(
    text: str,
    origin: str,
    *,
    goal: str | None = None,
    next: Sequence[str] | None = None,
    steps_from: Sequence[str] = (),
    language: str = "en",
) -> Imported:
    """`goal` and `next`, where given, stand in for the source's own."""
    place = Place(origin, "bad_handoff")
    root = _read(text, place)
    stacked = history.mark_past(root)
    found = choosing.candidates(root)
    draft = _Draft(language)
    if goal and goal.strip():
        draft.sections["goal"] = writing.prose(writing.normal(goal))
    else:
        _take_prose(draft, "goal", choosing.main(found["goal"], root))
    given = [writing.normal(step) for step in next or () if step.strip()]
    finished = []
    if given:
        draft.sections["next"] = writing.numbered(given)
    elif steps_from:
        finished = _take_steps(draft, [_named(root, name, place) for name in steps_from])
    else:
        finished = _take_steps(draft, choosing.main(found["next"], root))
    lacks = {}
    if "goal" not in draft.sections:
        lacks["--goal"] = _why_no_goal(root)
    if "next" not in draft.sections:
        lacks["--next"] = _why_no_step(found["next"], root, stacked)
    if lacks:
        raise _ask(place, lacks)
    for name in ("constraints", "decisions", "dead_ends"):
        _take_prose(draft, name, found[name])
    _take_done(draft, found["done"], finished)
    result = draft.render()
    validate(result, f"{origin} (as imported)")
    return _imported(result, draft.taken, root)


def _named(root: Part, name: str, place: Place) -> Part:
    parts = [part for part in root.walk() if titles.fold(part.title) == titles.fold(name)]
    if len(parts) != 1:
        raise place.refuse(
            1, f'{len(parts)} headings are called "{name}". Name another, or use --next.', "no_next_step"
        )
    parts[0].role = "next"
    return parts[0]


def _imported(text: str, taken: list[Part], root: Part) -> Imported:
    mapped = []
    for part in sorted(taken, key=lambda part: part.number):
        mapped.append((part.title, titles.title_of(part.role, "en")))
    left = choosing.left_over(root, set(taken))
    return Imported(text, mapped, list(dict.fromkeys(left)))


def _read(text: str, place: Place) -> Part:
    line_count = max(text.count("\n"), text.count("\r"))
    if len(text.encode(errors="replace")) > MAX_BYTES or line_count > MAX_LINES:
        limits = f"{MAX_BYTES // 2**20} MiB or {MAX_LINES:,} lines"
        message = f"this is over {limits}. Copy the current part to a file, and import that."
        raise place.refuse(1, message, "too_large")
    _, raws = markdown.split(text)
    start, end = front_matter.locate(raws, place)
    below = 0
    if end:
        below = end + 1
    root = outline.build(markdown.scan(raws[below:], place, below + 1))
    with contextlib.suppress(Refused):  # another tool's front matter is not ours to judge
        keys = yamltext.load("".join(raws[start:end]), place, start + 1)
        _add_keys(root, keys)
    return root


def _add_keys(root: Part, keys: dict[str, yamltext.Node]) -> None:
    """Front matter gives at most a goal and steps: never a command to run."""
    for name, node in keys.items():
        role = roles.role_of(name)
        if role not in ("goal", "next"):
            continue
        if any(part.role == role for part in root.walk()):
            continue
        part = Part(name, TAG, node.line, root, role=role)
        part.content += [Line(text, text, node.line) for text in _key_texts(node)]
        root.content.append(part)


def _key_texts(node: yamltext.Node) -> list[str]:
    if isinstance(node.value, str):
        return node.value.split("\n")
    if isinstance(node.value, list):
        values = [item.value for item in node.value if isinstance(item.value, str)]
        return writing.bulleted(values)
    return []


def _take_prose(draft: _Draft, name: str, parts: list[Part]) -> None:
    text = "\n\n".join(visible(choosing.body(part)) for part in parts)
    draft.offer(name, writing.prose(text), parts)


def _take_steps(draft: _Draft, parts: list[Part]) -> list[str]:
    """Returns the steps that are marked done."""
    items = []
    prose = []
    for part in parts:
        found = steps.read(choosing.body(part))
        items += [step for step in found.items if step.text]
        prose += [line for line in found.prose if line.fence or not headings.hashes(line.text)]
    pending = dict.fromkeys(step.text for step in items if not step.done)
    if pending:
        texts = writing.prose(visible(prose)) + writing.numbered(list(pending))
        draft.offer("next", texts, parts)
    return [step.text for step in items if step.done]


def _take_done(draft: _Draft, parts: list[Part], finished: list[str]) -> None:
    logs = []
    done = []
    for part in parts:
        body = choosing.body(part)
        if not _is_checklist(body):
            logs.append(part)
            done += [step.text for step in steps.read(body, log=True).items if step.text]
    draft.offer("done", writing.bulleted(done + finished, log=True), logs)


def _is_checklist(body: list[Line]) -> bool:
    """A section with a box still empty is no record of what was done."""
    return any(line.text.lstrip("-*+ ").startswith("[ ]") for line in body)


def _why_no_goal(root: Part) -> str:
    for part in root.children:
        if part.level != TAG and not part.role:
            return f'no clear goal (its title is "{part.title[:100]}")'
    return "no clear goal"


def _why_no_step(parts: list[Part], root: Part, stacked: bool) -> str:
    if not parts and stacked:
        return "no next step outside its older entries"
    if not parts:
        return "no recognisable next step"
    where = ", ".join(f'"{part.title[:60]}" on line {part.number}' for part in parts[:5])
    if choosing.main(parts, root):
        return f"no open step that a bundle can hold under {where}"
    return f"several lists of next steps, with no sign of which is current ({where})"


def _ask(place: Place, lacks: dict[str, str]) -> Refused:
    problems = ", and ".join(lacks.values())
    flags = " ".join(_EXAMPLES[flag] for flag in lacks)
    message = f"this has {problems}. Import it with {flags}."
    if "--goal" in lacks:
        return place.refuse(1, message, "no_goal")
    return place.refuse(1, message, "no_next_step")
