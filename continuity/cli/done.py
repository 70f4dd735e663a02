from __future__ import annotations

import sys

import click

from continuity.cli import common, output
from continuity.ops.lines import in_force
from continuity.ops.sealing import closing

_HOW = {"checked": "its check passed", "unchecked": "it has no check command", "forced": "its check was not run"}


@click.command()
@common.line_argument
@click.option("--force", is_flag=True, help="Close it without the check, open steps or not.")
@output.json_option
def done(line: str, force: bool, as_json: bool) -> None:
    """Run a line's check where its work is, and close the line.

    It closes if the check passes and no step is open.

    \b
    Example:
      continuity done billing
    """
    if force:
        common.refuse_hops()
    project = common.project().with_valid_config()
    name = in_force.resolve(project, line)
    stream = sys.stdout
    if as_json:  # stdout is for the report alone
        stream = sys.stderr
    result = closing.close(project, name, force=force, output=stream.fileno())
    how = result.bundle.stamp["closed"]
    output.report({"status": "done", "line": name, "closed": how}, f"Closed {name}: {_HOW[how]}.", as_json)
