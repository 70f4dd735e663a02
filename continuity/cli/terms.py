"""The options that `run` and `auto add` share."""

from __future__ import annotations

from collections.abc import Callable

import click

from continuity import hosts
from continuity.cli import common


def _some_command(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value == "":
        raise click.BadParameter("It is empty. To run without a check, give --no-check.")
    return value


_TERMS = (
    click.option("--line", metavar="LINE", help="The line for a plan. Default: named after its file or folder."),
    click.option("--steps-from", metavar="HEADING", multiple=True, help="Take a plan's tasks from under this heading."),
    click.option("--host", type=click.Choice(hosts.NAMES), help="Default: the one that last worked on the line."),
    click.option(
        "--verify", type=common.TEXT, metavar="CMD", callback=_some_command, help="Make this the line's check."
    ),
    click.option("--no-check", is_flag=True, help="Do not run the check between hops."),
    click.option("--commit", is_flag=True, help="Commit each accepted step."),
    click.option("--worktree", is_flag=True, help="Work in a worktree and a branch of the line's own, and commit."),
    click.option("--hops", type=click.IntRange(1), metavar="N", help="At most N sessions; lifts the daily limit."),
    click.option("--max-cost", type=click.FloatRange(0.01, 1e6), metavar="USD", help="Stop at this cost."),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Stop at this many tokens."),
)


def term_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_TERMS):
        command = option(command)
    return command
