"""Keeping what a person typed, less whatever they only pasted or picked."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity.hook.invocation import Invocation
from continuity.ops.project import Project
from continuity.ops.sessions.binding import AUTOMATION_VARIABLE
from continuity.rules import anchor
from continuity.store import paths
from continuity.store.session import Session

_SHORT = 400


def remember(hook: Invocation, session: Session) -> None:
    if session.headless and os.environ.get(AUTOMATION_VARIABLE):  # a hop started it, and wrote its prompt
        return
    text = hook.event.prompt.strip()
    if "\n" in text or len(text) > _SHORT:
        text = _own_words(hook.project, text)
    if text and not (anchor.says_no_more(text) or _is_bare_command(text)):
        from continuity.ops.sessions import messages

        messages.keep(hook.project, session, text)


def _own_words(project: Project, text: str) -> str:
    from continuity.rules import pasted

    if "continuity" in text:
        for path in _our_prompts(project):
            with suppress(OSError, ValueError), open(path, encoding="utf-8-sig") as file:
                text = pasted.without_template(text, file.read())
    return pasted.without_pastes(text).strip()


def _our_prompts(project: Project) -> list[str]:
    language = project.config.language
    shipped = paths.shipped("templates", language)
    found = [os.path.join(shipped, name) for name in os.listdir(shipped) if name.startswith(("prompt", "slash-"))]
    overrides = [project.store.path("templates", *folder, "prompt.j2") for folder in ((language,), ())]
    return [*filter(os.path.isfile, overrides), *found]


def _is_bare_command(text: str) -> bool:
    """Such as `/handoff billing`, but not a path."""
    first, *rest = text.split(maxsplit=2)
    return first[0] in "/$" and first[1:].replace("-", "").isalpha() and len(rest) < 2
