from __future__ import annotations

import click

from continuity.cli import common, output
from continuity.ops.install import guarded_hosts
from continuity.ops.messages import prompt
from continuity.rules import brakes
from continuity.store import lines


@click.command("gen-prompt")
@click.argument("line", metavar="[LINE|BUNDLE]", required=False, shell_complete=common.complete_line)
@output.json_option
def gen_prompt(line: str | None, as_json: bool) -> None:
    """Print the prompt that continues a line.

    LINE may be left out only when just one line is open.

    \b
    Example:
      claude "$(continuity gen-prompt billing)"
    """
    project = common.project().for_reading().with_valid_config()
    name = prompt.choose(project, line)
    text = prompt.generate(project, name, guarded_hosts(project.store))
    if why := brakes.against_line(lines.load(project.store, name)):
        output.warn(f"continuity: note that {why}.")
    output.report({"line": name, "prompt": text}, text, as_json)
