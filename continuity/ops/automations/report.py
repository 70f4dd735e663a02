"""What a user reads in the morning: what ran, what it changed, why it stopped, and what to type."""

from __future__ import annotations

import os
import time

from continuity.durations import show_duration
from continuity.git.snapshot import ref
from continuity.ops.automations import display
from continuity.ops.automations.reasons import how_to_allow
from continuity.ops.project import Project
from continuity.store.paths import STORE
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.text import counted, one_line, quote, some


def details(project: Project, automation_id: str, hops: list[Automation]) -> Json:
    hop = next(hop for hop in hops if hop.id == automation_id)
    session, log = project.db.sessions.get(hop.session), project.store.log_path(hop.id)
    if not hop.files and (mark := project.db.marks.get(hop.line, hop.session)):  # it runs, or died with its runner
        hop.files = mark.files
    return display.as_json(hop) | {
        "tree": hop.tree,
        "started": hop.started or None,
        "ended": hop.ended or None,
        "tool_calls": session.calls if session else None,
        "closed_steps": list(hop.closed_steps),
        "dropped_steps": list(hop.dropped_steps),
        "tried": list(hop.tried),
        "files": list(hop.files),
        "denied": list(hop.denied),
        "allow": how_to_allow(project, hop, hop.denied) if hop.denied else None,
        "restore": [_restore(project, hop, repository) for repository in hop.snapshots],
        "log": project.shown(log) if os.path.exists(log) else None,
        "transcript": session.transcript or None if session else None,
        "chain": list(map(display.as_json, hops)),
        "next": display.next_command(project, hops[-1]),
    }


def _restore(project: Project, hop: Automation, repository: str) -> str:
    folder = os.path.normpath(os.path.join(hop.tree, repository))
    place = "" if folder == project.cwd else f" -C {quote(folder)}"
    return f"git{place} restore --source={ref(hop.id)} -- . ':!{STORE}'"


def text(facts: Json, hops: list[Automation]) -> str:
    hop = next(hop for hop in hops if hop.id == facts["id"])
    rows = {
        "line": [f"{hop.line}, {hop.launcher} on {hop.host}, in {hop.tree}"],
        "status": [display.headline(hop)],
        "ran": [_run(hop, facts["tool_calls"])] if hop.started else [],
        "closed": [one_line(step, 100) for step in hop.closed_steps],
        "dropped": [one_line(step, 100) for step in hop.dropped_steps],
        "tried": [f"{attempt}; the old one stands" for attempt in hop.tried],
        "changed": [some(hop.files, 12)] if hop.files else [],
        "denied": [some(hop.denied, 5), f"To allow it: {facts['allow']}"] if hop.denied else [],
        "restore": [
            f"{command}   (tracked files and earlier hops' files, as it found them)" for command in facts["restore"]
        ],
        "log": list(filter(None, (facts["log"], facts["transcript"]))),
        "chain": [_link(link, link is hop) for link in hops] if len(hops) > 1 else [],
        "next": [facts["next"]],
    }
    return "\n".join(
        f"{'' if index else f'[{label}]':<10}{value}"
        for label, values in rows.items()
        for index, value in enumerate(values)
    )


def _run(hop: Automation, calls: int | None) -> str:
    parts = [time.strftime("%Y-%m-%d %H:%M", time.localtime(hop.started))]
    parts += [f"for {show_duration(hop.ended - hop.started)}"] if hop.ended else []
    return ", ".join(parts + ([] if calls is None else [counted(calls, "tool call")]))


def _link(hop: Automation, chosen: bool) -> str:
    closed = f"; closed: {one_line(', '.join(hop.closed_steps), 60)}" if hop.closed_steps else ""
    return f"{'>' if chosen else ' '} {hop.id} {one_line(display.headline(hop), 200)}{closed}"
