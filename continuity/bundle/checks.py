"""What a readable bundle must also be before it is sealed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from continuity.bundle import marks, repetition, steps
from continuity.bundle.lines import BULLET, CJK
from continuity.bundle.reading import read
from continuity.bundle.source import Source
from continuity.bundle.values import Bundle

_SLOT = r"<(?!\w+://|\S+@)[^<>]*>|\{\{[^{}]*\}\}"
_STAND_IN = re.compile(
    rf"[\s*_\[(]*+(?:todo|tbd|fixme|待定|待填写?|待补充|\.{{3,}}+|…++|{_SLOT})[\s*_\]).:。：]*+", re.I
)
# A line of a template: words in angle brackets, unlike an HTML tag, a generic or a link.
_PROMPT = re.compile(rf"<(?![/!?]|\w+ (?:open|hidden|controls)>|\w+ extends )(?=.*[ {CJK}])[^<>=]*(?<!/)>")


def validate(text: str, origin: str, *, partial: bool = False) -> Bundle:
    """`parse`, and then the refusals of sealing. A `partial` bundle needs no goal."""
    source = Source(text, origin)
    bundle = read(source)
    if not (partial or bundle.goal.strip()):
        line = next((section.head[0].number for section in source.named("goal")), 1)
        message = "there is no goal. Under `## Goal`, or with --goal, say what is true when this work is done."
        if text.lstrip("\ufeff \r\n").startswith("```"):
            message = "there is no goal outside the code fence. Remove the lines of ``` around the bundle."
        raise source.place.refuse(line, message, "no_goal")
    for line, found in _placeholders(source, bundle):
        message = f"`{found.strip()}` is a placeholder. Replace it with the real text, or delete it."
        raise source.place.refuse(line, message, "placeholder")
    if repeat := repetition.find(line for section in source.sections for line in (*section.head, *section.body)):
        message = f'"{repeat[1]}" is repeated {repetition.TIMES} times or more in a row. Say it once.'
        raise source.place.refuse(repeat[0], message, "repetition")
    return bundle


def _placeholders(source: Source, bundle: Bundle) -> Iterator[tuple[int, str]]:
    for name, values in (("verify", [bundle.verify]), ("files", bundle.files)):
        if (entry := source.front.get(name)) and entry.node:
            yield from ((entry.node.line, value) for value in values if re.fullmatch(_SLOT, value))
    if _STAND_IN.fullmatch(_bare(bundle.goal)):
        yield next(line.number for s in source.named("goal") for line in s.body if not line.blank), bundle.goal
    for section in source.named("next"):
        for step in steps.read(section.body).items:
            if _STAND_IN.fullmatch(step.text):
                yield section.body[step.start].number, step.text
    for section in source.sections:
        for line in section.body:
            code = line.fence or line.text.startswith(("    ", "\t"))
            if section.name and "<" in line.text and not code and _PROMPT.fullmatch(_bare(line.text)):
                yield line.number, _bare(line.text)


def _bare(text: str) -> str:
    bullet = BULLET.match(text)
    return marks.without_box(text[bullet.end() if bullet else 0 :].strip())
