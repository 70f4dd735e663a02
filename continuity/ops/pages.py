"""Self-contained HTML pages, with no script and nothing to fetch."""

from __future__ import annotations

import os

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from continuity import amounts
from continuity.errors import Refused
from continuity.store import files, paths
from continuity.text import harmless


def render(template: str, **values: object) -> str:
    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(paths.shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["tokens"] = amounts.tokens
    return harmless(environment.get_template(template).render(values))


def write(path: str, page: str) -> None:
    target = os.path.realpath(path)
    if os.path.exists(target) and not _is_replaceable(target):
        raise Refused("not_a_page", f"{path} exists and is not an HTML page. Give --html another file name.")
    files.write_text(target, page)


def _is_replaceable(path: str) -> bool:
    """`--html *.jsonl` must not cost a transcript."""
    if not os.path.isfile(path):
        return False
    return path.lower().endswith((".html", ".htm")) or not os.path.getsize(path)
