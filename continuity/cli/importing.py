from __future__ import annotations

import click

from continuity.cli import common, handoff, output
from continuity.errors import Refused
from continuity.importer.converting import convert
from continuity.ops.lines import in_force
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import commands
from continuity.ops.sealing.commands import Changes
from continuity.store import files, names
from continuity.text import one_line, some


@click.command("import")
@click.argument("source", metavar="FILE", type=click.Path(exists=True, dir_okay=False))
@click.option("--line", required=True, metavar="LINE", help="The line to create.")
@click.option("--goal", type=common.TEXT, help="The goal, if the document has none.")
@click.option("--next", "steps", type=common.TEXT, multiple=True, help="An open step, in place of the document's.")
@click.option("--steps-from", metavar="HEADING", multiple=True, help="Take the steps from under this heading.")
@output.json_option
def import_(
    source: str, line: str, goal: str | None, steps: tuple[str, ...], steps_from: tuple[str, ...], as_json: bool
) -> None:
    """Make a line from another tool's handoff document.

    The document is left as it is.

    \b
    Example:
      continuity import HANDOFF.md --line billing --goal "Round VAT per item"
    """
    project = common.project().with_valid_config()
    known = in_force.listed(project)
    name = names.existing_or_new(known, line)
    if name in known:
        raise Refused("line_exists", f"The line {name} exists. Import under another name, or use `continuity handoff`.")
    text = files.read_text(source, handoff.INPUT_BYTES)
    imported = convert(
        text, source, goal=goal, next=list(steps) or None, steps_from=steps_from, language=project.config.language
    )
    changes = Changes(given=imported.text, origin=source, keys={})
    inside = commands.in_tree(project, source)
    if inside:
        changes.keys["files"] = [inside]
    data, sealed = handoff.describe(project, name, commands.hand_off(project, name, changes))
    redactor = Redactor(project)
    mapped = [(redactor.text(name, heading), section) for heading, section in imported.mapped]
    unmapped = [redactor.text(name, heading) for heading in imported.unmapped]
    rows = [f"Mapped: {one_line(heading, 70)} -> {section}" for heading, section in mapped]
    if unmapped:
        headings = [one_line(heading, 50) for heading in unmapped]
        rows.append(f"Not mapped, and left in {source}: {some(headings, 20)}")
    if not inside:
        rows.append(f"{source} is outside the tree, so changes to it will not make the line stale.")
    output.report(data | {"mapped": mapped, "unmapped": unmapped}, "\n".join([*rows, sealed]), as_json)
