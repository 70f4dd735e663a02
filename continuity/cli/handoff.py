from __future__ import annotations

import os
import sys

import click

from continuity.cli import common, output
from continuity.errors import Refused
from continuity.git.content import ABSENT
from continuity.ops import notes
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import commands as handoff_ops
from continuity.ops.sealing import drafts
from continuity.ops.sealing.commands import Changes
from continuity.ops.sealing.seal import Sealed
from continuity.store import files, lines, names
from continuity.structs import Json
from continuity.text import counted, one_line, quote, some

_INPUT_BYTES = 4 << 20


@click.command()
@common.line_argument
@click.argument(
    "source", metavar="[FILE|-]", required=False, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--goal", type=common.TEXT, help="What is true when the line is done.")
@click.option("--new-goal", is_flag=True, help="Allow a goal other than the sealed one.")
@click.option(
    "--next", "steps", type=common.TEXT, multiple=True, help="An open step; together they replace the old ones."
)
@click.option("--add", "added", type=common.TEXT, multiple=True, help="An open step to put after the others.")
@click.option("--done", metavar="N", multiple=True, help="Move open step N to Done; its first words do too.")
@click.option("--verify", type=common.TEXT, metavar="CMD", help="The check command.")
@click.option("--file", "paths", metavar="PATH", multiple=True, help="A file that the next steps rest on.")
@click.option("--note", type=common.TEXT, help="A closing note.")
@click.option("--status", type=click.Choice(["open", "blocked"]), help="A blocked line needs its user.")
@click.option("--budget", metavar="N", type=click.IntRange(1), help="Tool calls for one hop.")
@output.json_option
def handoff(
    line: str,
    source: str | None,
    goal: str | None,
    new_goal: bool,
    steps: tuple[str, ...],
    added: tuple[str, ...],
    done: tuple[str, ...],
    paths: tuple[str, ...],
    note: str | None,
    as_json: bool,
    **keys: object,
) -> None:
    """Create or update a line's bundle, and seal it.

    Sections and keys that you give replace the old ones, and the rest carry over. With no input, it seals the bundle
    as you edited it.

    \b
    Example:
      continuity handoff billing --goal "Round VAT per item" --next "Round in vat.total" --verify "pytest -q"
      continuity handoff billing --done 1 --note "Drafts keep the old rounding."
    """
    project = common.project().with_valid_config()
    name = names.existing_or_new(project.store, line)
    given = {key: value for key, value in keys.items() if value is not None}
    given |= {"files": [_file(project, path) for path in paths if path]} if paths else {}
    chosen = tuple(int(choice) if choice.isdecimal() and len(choice) < 10 else choice for choice in done)
    changes = Changes(goal=goal, next=list(steps) or None, added=added, done=chosen, keys=given, new_goal=new_goal)
    changes.note = "" if note is None else notes.checked(note)
    if source == "-":
        sealed = _from_stdin(project, name, changes)
    else:
        changes.given, changes.origin = (lines.read_file(source), source) if source else (None, "")
        sealed = handoff_ops.hand_off(project, name, changes)
    output.report(*_sealed(project, name, sealed), as_json)


def _file(project: Project, path: str) -> str:
    if inside := handoff_ops.in_tree(project, path):
        return inside
    raise Refused("bad_file", f"{path} is outside the tree. Give --file a path inside {project.store.tree}.")


def _from_stdin(project: Project, name: str, changes: Changes) -> Sealed | None:
    data = sys.stdin.buffer.read(_INPUT_BYTES)
    if not data.strip():
        raise Refused(
            "empty_input", f"Nothing came on stdin. To seal the file as edited, run `continuity handoff {quote(name)}`."
        )
    try:
        changes.given, changes.origin = lines.decode(data, "stdin"), "stdin"
        return handoff_ops.hand_off(project, name, changes)
    except Refused as error:
        if len(data) == _INPUT_BYTES or not os.access(project.store.dir, os.W_OK):
            raise
        kept = project.shown(drafts.keep(project.store, name, data))
        retry = f"continuity handoff {quote(name)} {quote(kept)}"
        message = f"{error.message} Your text is kept; correct it and run `{retry}`."
        raise Refused(error.reason, message, error.exit_code) from None


def _sealed(project: Project, name: str, sealed: Sealed | None) -> tuple[Json, str]:
    if sealed is None:
        draft = project.shown(project.store.draft_path(name))
        text = f"The store is read-only from here, so this went to {draft}. It is sealed when the agent's turn ends."
        return {"status": "drafted", "line": name, "bundle": draft}, text
    path, status = project.shown(project.store.bundle_path(name)), lines.status(sealed.bundle)
    head = f"Sealed {name}" if sealed.changed else f"{name} is sealed already"
    then = {
        "open": f"Continue it with the prompt from `continuity gen-prompt {quote(name)}`.",
        "awaiting-check": f"It awaits its check: run `continuity done {quote(name)}`, or give it a step with --add.",
        "blocked": "It is blocked, and gets no successor until you seal it with --status open.",
        "done": "It is done; --next reopens it.",
    }[status]
    rows = [f"{head}: version {sealed.version}, {counted(len(sealed.bundle.next), 'open step')}, {path}"]
    data = {"status": "sealed", "line": name, "version": sealed.version, "changed": sealed.changed, "bundle": path}
    return data, "\n".join([*rows, *_consequences(project, name, sealed), then])


def _consequences(project: Project, name: str, sealed: Sealed) -> list[str]:
    """What a slip of the hand would show itself by: the wrong step closed, steps replaced, a misspelt file."""
    redactor = Redactor(project)
    rows = [
        f"  {'done' if step in sealed.bundle.done else 'dropped'}: {one_line(redactor.text(name, step), 100)}"
        for step in sealed.gone
    ]
    absent = [path for path, checksum in sealed.bundle.stamp.get("files", {}).items() if checksum == ABSENT]
    return rows + [f"  no such file yet: {path}" for path in absent if path in sealed.bundle.files]


@click.command("import")
@click.argument("source", metavar="FILE", type=click.Path(exists=True, dir_okay=False))
@click.option("--line", required=True, metavar="LINE", help="The line to create.")
@click.option("--goal", type=common.TEXT, help="The goal, if the document has none.")
@click.option("--next", "steps", type=common.TEXT, multiple=True, help="An open step, in place of the document's.")
@output.json_option
def import_(source: str, line: str, goal: str | None, steps: tuple[str, ...], as_json: bool) -> None:
    """Make a line from another tool's handoff document.

    The document is left as it is.

    \b
    Example:
      continuity import HANDOFF.md --line billing --goal "Round VAT per item"
    """
    from continuity.importer.converting import convert

    project = common.project().with_valid_config()
    name = names.existing_or_new(project.store, line)
    if name in names.listed(project.store):
        raise Refused("line_exists", f"The line {name} exists. Import under another name, or use `continuity handoff`.")
    text = files.read_text(source, _INPUT_BYTES)
    imported = convert(text, source, goal=goal, next=list(steps) or None, language=project.config.language)
    inside = handoff_ops.in_tree(project, source)
    changes = Changes(given=imported.text, origin=source, keys={"files": [inside]} if inside else {})
    data, sealed = _sealed(project, name, handoff_ops.hand_off(project, name, changes))
    redactor = Redactor(project)
    mapped = [(redactor.text(name, heading), section) for heading, section in imported.mapped]
    unmapped = [redactor.text(name, heading) for heading in imported.unmapped]
    rows = [f"Mapped: {one_line(heading, 70)} -> {section}" for heading, section in mapped]
    rows += [f"Not mapped, and left in {source}: {some([one_line(name, 50) for name in unmapped], 20)}"] * bool(
        unmapped
    )
    rows += [f"{source} is outside the tree, so changes to it will not make the line stale."] * (not inside)
    output.report(data | {"mapped": mapped, "unmapped": unmapped}, "\n".join([*rows, sealed]), as_json)


@click.command()
@common.line_argument
@click.option("--force", is_flag=True, help="Close it without the check, open steps or not.")
@output.json_option
def done(line: str, force: bool, as_json: bool) -> None:
    """Run a line's check, and close the line.

    It closes if the check passes and no step is open.

    \b
    Example:
      continuity done billing
    """
    project = common.project().with_valid_config()
    name = names.resolve(project.store, line)
    # With --json, stdout is for the report alone.
    sealed = handoff_ops.close(project, name, force=force, output=(sys.stderr if as_json else sys.stdout).fileno())
    how = sealed.bundle.stamp["closed"]
    words = {"checked": "its check passed", "unchecked": "it has no check command", "forced": "its check was not run"}
    output.report({"status": "done", "line": name, "closed": how}, f"Closed {name}: {words[how]}.", as_json)
