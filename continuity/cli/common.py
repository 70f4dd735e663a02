"""Parameter types and lookups that several commands share."""

from __future__ import annotations

import os

import click

from continuity.ops.project import Project, open_project
from continuity.store import names, paths
from continuity.store.units import parse_duration


def project() -> Project:
    return open_project(os.getcwd())


def complete_line(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    store = paths.find(ctx.find_root().params.get("folder") or os.curdir)
    return [name for name in (names.listed(store) if store else []) if names.fold(name).startswith(names.fold(start))]


def duration(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    try:
        return None if value is None else parse_duration(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is no duration. Write it as 90s, 2m or 1h.") from None


line_argument = click.argument("line", shell_complete=complete_line)
