from __future__ import annotations

import os
import sqlite3
from contextlib import suppress

import click

from continuity.cli import common, output
from continuity.errors import Refused
from continuity.git.tree import Tree
from continuity.ops.init import place
from continuity.ops.project import NOT_CONTENT
from continuity.ops.state import gather as state_ops
from continuity.ops.state import overview
from continuity.store import names

_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "name": "cyan"}


def _paint(text: str, style: str) -> str:
    return click.style(text, fg=_STYLES.get(style), bold=style == "label" or None, dim=style == "dim" or None)


@click.command()
@click.option(
    "--line", metavar="LINE", shell_complete=common.complete_line, help="All that this line's successor needs."
)
@output.json_option
def state(line: str | None, as_json: bool) -> None:
    """Show the lock, git, and every open line.

    \b
    Example:
      continuity state
      continuity state --line billing
    """
    paint = _paint if output.in_colour() else overview.plain
    store = place(os.getcwd())
    if line is None and not os.path.isdir(store.dir):
        git = Tree(store.tree, NOT_CONTENT, 60).statuses()
        found = state_ops.State(
            tree=store.tree, locks=[], git=git, lines=[], automations=[], warnings=[overview.NO_STORE]
        )
        text = overview.without_store(git, paint)
    elif line is None:
        found = state_ops.gather(common.project().for_reading())
        text = overview.overview(found, paint)
    else:
        from continuity.ops.sessions import caller
        from continuity.ops.state import briefing

        project = common.project().for_reading()
        found = state_ops.gather(project, names.resolve(store, line, prefix=True))
        with suppress(sqlite3.Error, Refused):
            found.viewer = viewer.id if (viewer := caller.session(project)) else ""
        text = briefing.render(project, found, paint=paint)
    if as_json:
        output.print_json(state_ops.as_json(found, detailed=line is not None))
    else:
        output.painted(text)
