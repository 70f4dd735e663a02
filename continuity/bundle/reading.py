"""From text to a `Bundle`."""

from __future__ import annotations

import hashlib

from continuity.bundle import dropped, keys, steps
from continuity.bundle.lines import visible
from continuity.bundle.source import Source
from continuity.bundle.values import Bundle


def parse(text: str, origin: str) -> Bundle:
    """What the text says. A missing goal is "": only `validate` minds."""
    return read(Source(text, origin))


def read(source: Source) -> Bundle:
    listed: dict[str, list[steps.Step]] = {"next": [], "done": []}
    other = []
    for section in source.sections:
        if section.name in listed:
            found = steps.read(section.body, log=section.name == "done")
            listed[section.name] += [step for step in found.items if step.text]
            if prose := visible(found.prose):
                other.append([section.heading.title, prose])
        elif not section.name and (text := visible(section.body)):
            other.append([section.heading.title, text])
    return Bundle(
        digest=hashlib.sha256(source.content).hexdigest()[:16],
        **keys.read(source.front, source.place),
        goal=text_of(source, "goal"),
        constraints=text_of(source, "constraints"),
        next=[step.text for step in listed["next"] if not step.done],
        done=[step.text for step in listed["done"]] + [step.text for step in listed["next"] if step.done],
        dropped=[pair for section in source.named("dropped") for pair in dropped.read(section.body)],
        decisions=text_of(source, "decisions"),
        dead_ends=text_of(source, "dead_ends"),
        closing_note=text_of(source, "closing_note"),
        other=other,
    )


def text_of(source: Source, name: str) -> str:
    return "\n\n".join(filter(None, (visible(section.body) for section in source.named(name))))
