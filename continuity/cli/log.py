from __future__ import annotations

import time

import click

from continuity.cli import common, output
from continuity.errors import Refused
from continuity.ops.automations import display
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store import names
from continuity.store.rows import short_id
from continuity.text import quote


@click.command()
@common.line_argument
@click.option("--show", metavar="N", help="Print version N, or `last`.")
@output.json_option
def log(line: str, show: str | None, as_json: bool) -> None:
    """List a line's sealed versions and hops.

    \b
    Example:
      continuity log billing
      continuity log billing --show 2 | continuity handoff billing -
    """
    project = common.project().for_reading()
    # The versions of a bundle that was deleted are still here.
    name = line if project.db.versions.latest_number(line) else names.resolve(project.store, line, prefix=True)
    if show is None:
        _list(project, name, as_json)
        return
    latest = project.db.versions.latest_number(name)
    version = project.db.versions.get(name, latest if show == "last" else int(show[:18]) if show.isdecimal() else 0)
    if version is None:
        known = f"versions 1 to {latest}" if latest else "no version sealed on this machine"
        raise Refused("unknown_version", f"{name} has {known}. See `continuity log {quote(name)}`.")
    text = Redactor(project).document(name, version.text)
    if as_json:
        output.print_json({"line": name, "version": version.number, "text": text})
    else:
        output.document(text)


def _list(project: Project, name: str, as_json: bool) -> None:
    versions = project.db.versions.on_line(name)
    hops = display.redacted(project, project.db.automations.on_line(name))
    events = [
        (
            version.time,
            f"version {version.number}, sealed by {short_id(version.session) or 'hand'}",
        )
        for version in versions
    ]
    events += [(hop.started or hop.created, f"hop {hop.id} on {hop.host}, {display.headline(hop)}") for hop in hops]
    rows = [f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(when))}  {what}" for when, what in sorted(events)]
    data = {
        "line": name,
        "versions": [{"version": v.number, "time": v.time, "session": v.session or None} for v in versions],
        "hops": list(map(display.as_json, hops)),
    }
    output.report(
        data, "\n".join(rows) or f"Nothing of {name} was sealed on this machine; git may have its history.", as_json
    )
