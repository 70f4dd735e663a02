"""From text to a `Bundle`, and what a readable bundle must also be before it is sealed."""

from __future__ import annotations

import copy
import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from continuity.bundle import dropped, keys, marks, repetition, steps
from continuity.bundle.markdown import CJK, Line, pattern_for, visible, without_bullet
from continuity.bundle.source import Source
from continuity.bundle.values import Bundle
from continuity.errors import Refused

_SLOT = r"<(?!\w+://|\S+@)[^<>]*>|\{\{[^{}]*\}\}"
_STAND_IN = re.compile(
    rf"[\s*_\[(]*+(?:todo|tbd|fixme|待定|待填写?|待补充|\.{{3,}}+|…++|{_SLOT})[\s*_\]).:。：]*+", re.I
)
# A line of a template: words in angle brackets, unlike an HTML tag, a generic or a link.
_PROMPT = rf"<(?![/!?]|\w+ (?:open|hidden|controls)>|\w+ extends )(?=.*[ {CJK}])[^<>=]*(?<!/)>"


def parse(text: str, origin: str) -> Bundle:
    """What the text says. A missing goal is "": only `validate` minds."""
    return copy.deepcopy(_parsed(text, origin))


@lru_cache(maxsize=4)  # sealing asks about one text several times
def _parsed(text: str, origin: str) -> Bundle:
    return read(Source(text, origin))


def validate(text: str, origin: str, *, partial: bool = False) -> Bundle:
    """`parse`, and then the refusals of sealing. A `partial` bundle needs no goal."""
    source = Source(text, origin)
    bundle = parse(text, origin)
    if not partial and not bundle.goal.strip():
        raise _no_goal(source)
    for number, found in _placeholders(source, bundle):
        message = f"`{found.strip()}` is a placeholder. Replace it with the real text, or delete it."
        raise source.place.refuse(number, message, "placeholder")
    repeat = repetition.find(source.lines)
    if repeat:
        number, phrase = repeat
        message = f'"{phrase}" is repeated {repetition.TIMES} times or more in a row. Say it once.'
        raise source.place.refuse(number, message, "repetition")
    return bundle


def read(source: Source) -> Bundle:
    listed: dict[str, list[steps.Step]] = {"next": [], "done": []}
    given_up = []
    other = []
    for section in source.sections:
        prose = ""
        if section.name in listed:
            found = steps.read(section.body, log=section.name == "done")
            listed[section.name] += [step for step in found.items if step.text]
            prose = visible(found.prose)
        elif section.name == "dropped":
            found = steps.read(section.body, log=True)
            given_up += dropped.read(section.body, found.items)
            prose = visible(found.prose)
        elif not section.name:
            prose = visible(section.body)
        if prose:
            other.append([section.heading.title, prose])
    ticked = [step for step in listed["next"] if step.done]
    return Bundle(
        digest=hashlib.sha256(source.content).hexdigest()[:16],
        **keys.read(source.front, source.place),
        goal=source.text_of("goal"),
        constraints=source.text_of("constraints"),
        next=[step.text for step in listed["next"] if not step.done],
        done=[step.text for step in listed["done"] + ticked],
        dropped=given_up,
        decisions=source.text_of("decisions"),
        dead_ends=source.text_of("dead_ends"),
        closing_note=source.text_of("closing_note"),
        other=other,
    )


def _no_goal(source: Source) -> Refused:
    number = 1
    goals = source.named("goal")
    if goals:
        number = goals[0].head[0].number
    message = "there is no goal. Under `## Goal`, or with --goal, say what is true when this work is done."
    said = [line for line in source.lines if not line.blank]
    if said and said[0].opens and not source.front.opening:
        message = "there is no goal outside the code fence. Remove the lines of ``` around the bundle."
    return source.place.refuse(number, message, "no_goal")


def _placeholders(source: Source, bundle: Bundle) -> Iterator[tuple[int, str]]:
    """Each with the number of its line."""
    yield from _in_key(source, "verify", [bundle.verify])
    yield from _in_key(source, "files", bundle.files)
    if _STAND_IN.fullmatch(_bare(bundle.goal)):
        for section in source.named("goal"):
            for line in section.body:
                if not line.blank:
                    yield line.number, bundle.goal
    for section in source.named("next"):
        for step in steps.read(section.body).items:
            if _STAND_IN.fullmatch(step.text):
                yield section.body[step.start].number, step.text
    for section in source.known:
        for line in filter(_is_prompt, section.body):
            yield line.number, _bare(line.text)


def _in_key(source: Source, name: str, values: list[str]) -> Iterator[tuple[int, str]]:
    entry = source.front.get(name)
    if not entry or not entry.node:
        return
    for value in values:
        if re.fullmatch(_SLOT, value):
            yield entry.node.line, value


def _is_prompt(line: Line) -> bool:
    if "<" not in line.text:
        return False
    if line.fence or line.text.startswith(("    ", "\t")):
        return False
    return bool(pattern_for(line.text, _PROMPT).fullmatch(_bare(line.text)))


def _bare(text: str) -> str:
    return marks.without_box(without_bullet(text).strip())
