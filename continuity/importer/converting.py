"""From the chosen parts to a bundle's text."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from continuity import yamltext
from continuity.bundle import front, headings, lines, names, spelling, steps
from continuity.bundle.checks import validate
from continuity.bundle.lines import MAX_LINES, Line, visible
from continuity.errors import Refused
from continuity.importer import choosing, history, outline, roles
from continuity.importer.outline import TAG, Part
from continuity.yamltext import Place

MAX_BYTES = 2 * 1024 * 1024
_SECTION_BYTES = 32 * 1024  # a longer section is better read in the source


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

    def offer(self, name: str, texts: list[str], parts: list[Part]) -> bool:
        """Takes a section if it has text that sealing would accept."""
        trial = _Draft(self.language, {"goal": ["x"], name: texts}).render()
        if texts and len(trial.encode(errors="replace")) <= _SECTION_BYTES:
            with contextlib.suppress(Refused):
                validate(trial, "")
                self.sections[name] = texts
                self.taken += parts
        return name in self.sections

    def render(self) -> str:
        present = (name for name in names.ORDER if name in self.sections)
        return "\n".join("\n".join([f"## {names.title_of(n, self.language)}", *self.sections[n], ""]) for n in present)


def convert(
    text: str, origin: str, *, goal: str | None = None, next: Sequence[str] | None = None, language: str = "en"
) -> Imported:
    """`goal` and `next`, where given, stand in for the source's own."""
    place = Place(origin, "bad_handoff")
    root = _read(text, place)
    stacked = history.mark_past(root)
    found = choosing.candidates(root)
    draft = _Draft(language)
    lacks: dict[str, str] = {}
    finished: list[str] = []
    if goal and goal.strip():
        draft.sections["goal"] = spelling.text(spelling.normal(goal))
    elif not _take_goal(draft, choosing.main(found["goal"], root)):
        title = [part.title for part in root.children if part.level != TAG and not part.role][:1]
        lacks["--goal"] = "no clear goal" + "".join(f' (its title is "{words[:100]}")' for words in title)
    if given := [spelling.normal(step) for step in next or () if step.strip()]:
        draft.sections["next"] = _numbered(given)
    else:
        finished = _take_steps(draft, choosing.main(found["next"], root))
        if "next" not in draft.sections:
            lacks["--next"] = _why_no_step(found["next"], root, stacked)
    if lacks:
        raise _ask(place, lacks)
    _take_rest(draft, found, finished)
    result = draft.render()
    validate(result, f"{origin} (as imported)")
    return Imported(
        result,
        [(part.title, names.title_of(part.role, "en")) for part in sorted(draft.taken, key=lambda part: part.number)],
        list(dict.fromkeys(choosing.left_over(root, set(draft.taken)))),
    )


def _read(text: str, place: Place) -> Part:
    if len(text.encode(errors="replace")) > MAX_BYTES or max(text.count("\n"), text.count("\r")) > MAX_LINES:
        limits = f"{MAX_BYTES // 2**20} MiB or {MAX_LINES:,} lines"
        raise place.refuse(1, f"this is over {limits}. Copy the current part to a file, and import that.", "too_large")
    raws = yamltext.split_lines(text.removeprefix("\ufeff"))
    start, end = front.locate(raws, place)
    below = end + 1 if end else 0
    root = outline.build(lines.scan(raws[below:], place, below + 1))
    # Another tool's front matter is not ours to judge, and gives at most a goal and steps: never a command to run.
    with contextlib.suppress(Refused):
        keys = yamltext.load("".join(raws[start:end]), place, start + 1)
        for name, node in keys.items():
            if (role := roles.role_of(name)) in ("goal", "next") and not any(p.role == role for p in root.walk()):
                root.content.append(Part(name, TAG, node.line, root, content=[*_key_lines(node)], role=role))
    return root


def _key_lines(node: yamltext.Node) -> list[Line]:
    if isinstance(node.value, list):
        texts = [text for item in node.value if isinstance(item.value, str) for text in spelling.item(item.value, "- ")]
    else:
        texts = node.value.split("\n") if isinstance(node.value, str) else []
    return [Line(text, text, node.line) for text in texts]


def _take_goal(draft: _Draft, parts: list[Part]) -> bool:
    return draft.offer("goal", spelling.text(_text(parts)), parts)


def _take_steps(draft: _Draft, parts: list[Part]) -> list[str]:
    """Returns the steps that are marked done."""
    found = [steps.read(choosing.body(part)) for part in parts]
    items = [step for each in found for step in each.items if step.text]
    if pending := list(dict.fromkeys(step.text for step in items if not step.done)):
        prose = visible([line for each in found for line in each.prose if line.fence or not headings.hashes(line.text)])
        draft.offer("next", spelling.text(prose) + _numbered(pending), parts)
    return [step.text for step in items if step.done]


def _take_rest(draft: _Draft, found: dict[str, list[Part]], finished: list[str]) -> None:
    for name in ("constraints", "decisions", "dead_ends"):
        draft.offer(name, spelling.text(_text(found[name])), found[name])
    parts = [part for part in found["done"] if not _is_checklist(choosing.body(part))]
    logs = [steps.read(choosing.body(part), log=True) for part in parts]
    done = [step.text for log in logs for step in log.items if step.text] + finished
    draft.offer("done", [text for step in done for text in spelling.item(step, "- ", log=True)], parts)


def _is_checklist(body: list[Line]) -> bool:
    """A section with a box still empty is no record of what was done."""
    return any(line.text.lstrip("-*+ ").startswith("[ ]") for line in body)


def _text(parts: list[Part]) -> str:
    return "\n\n".join(visible(choosing.body(part)) for part in parts)


def _numbered(pending: list[str]) -> list[str]:
    return [text for number, step in enumerate(pending, 1) for text in spelling.item(step, f"{number}. ")]


def _why_no_step(parts: list[Part], root: Part, stacked: bool) -> str:
    if not parts:
        return "no next step outside its older entries" if stacked else "no recognisable next step"
    where = ", ".join(f'"{part.title[:60]}" on line {part.number}' for part in parts[:5])
    if choosing.main(parts, root):
        return f"no open step that a bundle can hold under {where}"
    return f"several lists of next steps, with no sign of which is current ({where})"


def _ask(place: Place, lacks: dict[str, str]) -> Refused:
    examples = {"--goal": '--goal "what is true when the work is done"', "--next": '--next "the first step"'}
    message = f"this has {', and '.join(lacks.values())}. Import it with {' '.join(examples[flag] for flag in lacks)}."
    return place.refuse(1, message, "no_goal" if "--goal" in lacks else "no_next_step")
