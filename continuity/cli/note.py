from __future__ import annotations

import click

from continuity.cli import common, output
from continuity.ops import notes
from continuity.ops.project import Project
from continuity.store import names
from continuity.store.notes import Note


@click.group()
def note() -> None:
    """Keep facts about a line, and take them back.

    \b
    Example:
      continuity note add billing "Drafts keep the old rounding."
    """


@note.command()
@common.line_argument
@click.argument("text", type=common.TEXT)
@click.option("--replaces", metavar="ID", default="", help="The note that this one corrects.")
@output.json_option
def add(line: str, text: str, replaces: str, as_json: bool) -> None:
    """Add a note, and print its id.

    \b
    Example:
      continuity note add billing "Drafts are migrated." --replaces 7c1e90ab
    """
    project = common.project()
    name = names.resolve(project.store, line)
    note_id = notes.add(project, name, text, replaces)
    output.report({"id": note_id, "line": name}, note_id, as_json)


@note.command()
@click.argument("note_id", metavar="ID")
@click.option("--why", required=True, type=common.TEXT, help="What showed it to be wrong.")
@output.json_option
def retract(note_id: str, why: str, as_json: bool) -> None:
    """Withhold a note from now on, and list its copies.

    \b
    Example:
      continuity note retract 7c1e90ab --why "Only new drafts do."
    """
    project = common.project()
    retracted = notes.retract(project, note_id, why)
    copies = notes.surviving_copies(project, retracted)
    rows = [f"Retracted {retracted.id}."]
    rows += ["An agent that opens these files can still read it; remove it there:"] if copies else []
    data = {"id": retracted.id, "line": retracted.line, "status": "retracted", "copies": copies}
    output.report(data, "\n".join([*rows, *(f"  {copy}" for copy in copies)]), as_json)


@note.command("list")
@click.argument("line", required=False, shell_complete=common.complete_line)
@click.option("--all", "everything", is_flag=True, help="Retracted and replaced notes too.")
@output.json_option
def list_(line: str | None, everything: bool, as_json: bool) -> None:
    """List notes, oldest first.

    \b
    Example:
      continuity note list billing --all
    """
    project = common.project()
    found = notes.listed(project, names.resolve(project.store, line, prefix=True) if line is not None else "")
    found = found if everything else _live(project, found)
    data = [{key: getattr(item, key) for key in ("id", "line", "time", "text", "status", "why")} for item in found]
    output.report(data, "\n".join(map(_row, found)) or "No notes.", as_json)


def _live(project: Project, found: list[Note]) -> list[Note]:
    withhold = notes.withholder(notes.summaries(project))
    return [Note(**vars(item) | {"text": withhold(item.text)}) for item in found if item.status == "live"]


def _row(item: Note) -> str:
    fate = {"live": "", "retracted": f"\n[retracted: {item.why}]", "replaced": f"\n[replaced by {item.why}]"}[
        item.status
    ]
    return f"{item.id}  {item.time}  {item.line}: " + f"{item.text}{fate}".replace("\n", "\n    ")
