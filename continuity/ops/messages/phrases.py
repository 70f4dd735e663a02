"""The words that agents are given, in the project's language."""

from __future__ import annotations

import json
from functools import cache

from continuity.ops.project import Project
from continuity.store.paths import shipped


@cache
def _phrases(language: str) -> dict[str, str]:
    with open(shipped("templates", language, "phrases.json"), "rb") as file:
        return dict(json.load(file))


def phrase(project: Project, key: str, **values: object) -> str:
    """For the short and frequent texts, which cannot afford to load Jinja."""
    return _phrases(project.config.language)[key].format(**values)
