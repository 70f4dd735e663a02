"""`auto show`: what one hop ran, what it changed, why it stopped, and what to type."""

from __future__ import annotations

import os
import time

from continuity.durations import show_duration
from continuity.ops.automations import display
from continuity.ops.automations.reasons import how_to_allow
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store.paths import STORE
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.text import counted, one_line, quote, some

_OUTPUT_ROWS = 12
_LINKS_AROUND = 10


def as_json(project: Project, hop: Automation, chain: list[Automation]) -> Json:
    found = display.as_json(hop) | {
        "tree": hop.tree,
        "started": hop.started or None,
        "ended": hop.ended or None,
        "tool_calls": None,
        "closed_steps": list(hop.closed_steps),
        "reopened_steps": list(hop.reopened_steps),
        "dropped_steps": list(hop.dropped_steps),
        "tried": list(hop.tried),
        "check": hop.check,
        "output": Redactor(project).text(hop.line, _failure_output(hop)) or None,
        "files": _files(project, hop),
        "commit": hop.commit or None,
        "cost_usd": hop.cost_usd,
        "tokens": hop.tokens,
        "denied": list(hop.denied),
        "allow": None,
        "restore": _restore_commands(project, hop),
        "log": None,
        "transcript": None,
        "chain": list(map(display.as_json, chain)),
        "next": display.next_command(project, chain[-1]),
    }
    session = project.db.sessions.get(hop.session)
    if session:
        found["tool_calls"] = session.calls
        found["transcript"] = session.transcript or None
    if hop.denied:
        found["allow"] = how_to_allow(project, hop, hop.denied)
    if os.path.exists(project.store.log_path(hop.id)):
        found["log"] = project.shown(project.store.log_path(hop.id))
    return found


def _failure_output(hop: Automation) -> str:
    if hop.check_after and not hop.check_after["passed"]:
        return str(hop.check_after["output"])
    return hop.commit_refusal


def _files(project: Project, hop: Automation) -> list[str]:
    mark = project.db.marks.get(hop.line, hop.session)
    if mark and not hop.files:  # it still runs, or has no checkpoints
        return list(mark.files)
    return list(hop.files)


def _restore_commands(project: Project, hop: Automation) -> list[str]:
    if hop.spans and not hop.undone:
        return [f"continuity auto undo {hop.id}"]
    commands = []
    for repository in hop.snapshots:
        folder = os.path.normpath(os.path.join(hop.tree, repository))
        git = "git"
        if folder != project.cwd:
            git += f" -C {quote(folder)}"
        commands.append(f"{git} restore --source=refs/continuity/{hop.id} -- . ':!{STORE}'")
    return commands


def as_text(facts: Json, hop: Automation, chain: list[Automation]) -> str:
    rows = {
        "line": [f"{hop.line}, {hop.launcher} on {hop.host}, in {hop.tree}"],
        "status": [display.headline(hop)],
        "ran": [_how_it_ran(hop, facts["tool_calls"])],
        "closed": _steps(hop.closed_steps),
        "reopened": _steps(hop.reopened_steps),
        "dropped": _steps(hop.dropped_steps),
        "tried": [f"{attempt}; that was not accepted" for attempt in hop.tried],
        "check": [_check(hop)],
        "output": (facts["output"] or "").rstrip().splitlines()[-_OUTPUT_ROWS:],
        "changed": [some(facts["files"], 12)],
        "not kept": [some(hop.not_kept, 12)],
        "commit": _commit(hop),
        "denied": _denials(facts),
        "undo": _ways_back(hop, facts["restore"]),
        "log": [facts["log"], facts["transcript"]],
        "chain": _links(hop, chain),
        "next": [facts["next"]],
    }
    text = []
    for label, values in rows.items():
        lead = f"[{label}]"
        for value in filter(None, values):
            text.append(f"{lead:<10} {value}")
            lead = ""
    return "\n".join(text)


def _steps(steps: tuple[str, ...]) -> list[str]:
    return [one_line(step, 100) for step in steps]


def _how_it_ran(hop: Automation, calls: int | None) -> str:
    if not hop.started:
        return ""
    parts = [time.strftime("%Y-%m-%d %H:%M", time.localtime(hop.started))]
    if hop.ended:
        parts.append(f"for {show_duration(hop.ended - hop.started)}")
    if calls is not None:
        parts.append(counted(calls, "tool call"))
    if hop.tokens is not None:
        parts.append(f"{hop.tokens:,} tokens")
    if hop.cost_usd is not None:
        parts.append(f"${hop.cost_usd:.2f}")
    return ", ".join(parts)


def _check(hop: Automation) -> str:
    if hop.check == "unchecked":
        return f"unchecked: {hop.unchecked_because}"
    if hop.check:
        return f"{hop.check}: {one_line(hop.check_command, 100)}"
    return ""


def _commit(hop: Automation) -> list[str]:
    rows = [hop.commit[:10]]
    if hop.not_committed:
        rows.append(f"left out: {some(hop.not_committed, 12)}")
    return rows


def _denials(facts: Json) -> list[str]:
    if not facts["denied"]:
        return []
    return [some(facts["denied"], 5), f"To allow it: {facts['allow']}"]


def _ways_back(hop: Automation, commands: list[str]) -> list[str]:
    if hop.undone:
        return ["it has been undone"]
    if hop.snapshots:
        return [f"{command}   (this also discards all later changes to those files)" for command in commands]
    return commands


def _links(hop: Automation, chain: list[Automation]) -> list[str]:
    if len(chain) < 2:
        return []
    at = [link.id for link in chain].index(hop.id)
    near = chain[max(0, at - _LINKS_AROUND) : at + _LINKS_AROUND + 1]
    rows = [_link(link, is_shown=link.id == hop.id) for link in near]
    if len(near) < len(chain):
        rows.append(f"  and {len(chain) - len(near)} more: `continuity log {quote(hop.line)}`")
    return rows


def _link(link: Automation, is_shown: bool) -> str:
    row = f"{link.id} {one_line(display.headline(link), 200)}"
    if link.closed_steps:
        row += f"; closed: {one_line(', '.join(link.closed_steps), 60)}"
    if is_shown:
        return f"> {row}"
    return f"  {row}"
