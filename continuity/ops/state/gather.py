"""Gathering the first screen's facts. Every user's text in the result has been through withholding."""

from __future__ import annotations

import os
import sqlite3

from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.git.repository import Status
from continuity.ops.automations import display, status
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import stamps
from continuity.ops.sessions import unsaved_work
from continuity.rules.lease import competes
from continuity.rules.staleness import Verdict
from continuity.store import database, enrolment, faults, lines
from continuity.store.lines import Line
from continuity.store.note_rows import Note
from continuity.store.rows import Automation, Lease, Mark
from continuity.store.session import Session
from continuity.structs import Json, Struct
from continuity.text import quote
from continuity.untrusted import text


class LineState(Struct):
    name: str
    status: str
    path: str
    draft: str = ""
    bundle: Bundle | None
    sealed: bool
    error: str
    verdict: Verdict
    warnings: list[str]
    notes: list[Note]
    withheld: int


class State(Struct):
    tree: str
    locks: list[Lease]
    git: dict[str, Status]
    lines: list[LineState]
    automations: list[Automation]
    warnings: list[str]
    run_known: bool = True  # whether `locks` and `automations` could be read
    viewer: str = ""  # the session that is looking


def gather(project: Project, only: str = "", viewer: Session | None = None) -> State:
    """With `only`, nothing of any other line but a lease that is in its way."""
    store, tree = project.store, project.tree()
    warnings = [f"{error.message} Until then the last good values apply." for error in project.config_errors]
    run = _run_state(project, warnings)
    held, marks, automations = run or ([], [], [])
    loaded = [lines.load(store, only)] if only else lines.unfinished(store)
    found = [_as_it_stands(project, line, ask_git=bool(only)) for line in loaded]
    redactor = Redactor(project)
    verdicts = stamps.judge(tree, {line.name: line.bundle.stamp if line.bundle else {} for line in found}, marks)
    if faults.is_recent(store):
        warnings.append(f"A fault was logged in {project.shown(faults.path(store))}. Run `continuity doctor`.")
    if not enrolment.has(store.root):
        warnings.append("Hooks do nothing in this store until you run `continuity install`.")
    for automation in automations:
        automation.reason = redactor.text(automation.line, automation.reason)
    return State(
        tree=store.tree,
        locks=[lease for lease in held if not only or competes(lease, store.tree, only)],
        git=tree.statuses(),
        lines=[_line(project, line, verdicts[line.name], marks, redactor, bool(only), viewer) for line in found],
        automations=[automation for automation in automations if only in ("", automation.line)],
        warnings=warnings,
        run_known=run is not None,
        viewer=viewer.id if viewer else "",
    )


def _run_state(project: Project, warnings: list[str]) -> tuple[list[Lease], list[Mark], list[Automation]] | None:
    try:
        if os.path.isdir(folder := project.store.run_path()) and not os.access(folder, os.X_OK):
            raise Refused(
                "io_error", f"You may not read {project.shown(folder)}. The lock and automations are unknown."
            )
        held = leases.live(project)
        return held, unsaved_work.abandoned(project, held), status.recent(project)
    except sqlite3.Error as error:
        warnings.append(f"{database.explain(error).message} The lock and automations are unknown.")
    except Refused as error:
        warnings.append(error.message)
    project.db = database.empty()
    return None


def _as_it_stands(project: Project, line: Line, ask_git: bool) -> Line:
    """The overview does not ask git, which would cost a call for each line."""
    if line.bundle is None or lines.is_sealed(line.bundle):
        return line
    from continuity.ops.sealing import carry_over

    earlier = carry_over.last_sealed(project, line.name, carry_over.committed(project, line.name) if ask_git else "")
    if earlier is None:
        return line
    try:
        bundle = carry_over.bundle(project, line.name, line.bundle, earlier)
    except Refused as error:
        return Line(name=line.name, status="broken", error=error.message)
    drifted = earlier.bundle.goal.split() != bundle.goal.split()
    return Line(name=line.name, status=lines.status(bundle), bundle=bundle, goal_drifted=drifted)


def _line(
    project: Project,
    line: Line,
    verdict: Verdict,
    marks: list[Mark],
    redactor: Redactor,
    detailed: bool,
    viewer: Session | None,
) -> LineState:
    store = project.store
    summary = redactor.summary(line.name)
    if summary.error:
        line = Line(name=line.name, status="broken", error=f"its text is held back: {summary.error}")
    kept = [project.shown(mark.salvage) for mark in marks if mark.line == line.name and mark.salvage]
    bundle, conflicts = redactor.bundle(line.name, _shown(line.bundle, detailed)) if line.bundle else (None, [])
    return LineState(
        name=line.name,
        status=line.status,
        path=project.shown(store.bundle_path(line.name)),
        draft=project.shown(store.draft_path(line.name)) if store.drafts else "",
        bundle=bundle,
        sealed=bool(line.bundle and lines.is_sealed(line.bundle)),
        error=redactor.message(line.name, line.error),
        verdict=verdict,
        warnings=[*_warnings(line, viewer), *conflicts, *(f"what that session left is in {path}" for path in kept)],
        notes=redactor.latest_notes(line.name),
        withheld=len(summary.dead),
    )


def _warnings(line: Line, viewer: Session | None) -> list[str]:
    if (bundle := line.bundle) is None:
        return []
    found, name = [], quote(line.name)
    if not lines.is_sealed(bundle):
        if not (viewer and line.name in viewer.edited):  # else the end of its turn seals it
            found.append(f"not sealed: `continuity handoff {name}` seals the file as edited")
        if line.goal_drifted:
            found.append(f"its Goal is not the sealed one, which `continuity log {name} --show last` has")
    if bundle.status == "done" and bundle.next and line.status != "done":
        found.append("it says `status: done` but lists open steps")
    if line.status == "done" and text(bundle.stamp.get("closed")) != "checked":
        found.append("closed without a check")
    return found


def _shown(bundle: Bundle, detailed: bool) -> Bundle:
    """What the overview does not show is dropped rather than searched."""
    if detailed:
        return bundle
    texts: Json = dict.fromkeys(("constraints", "decisions", "dead_ends", "closing_note", "verify"), "")
    lists: Json = {"files": [], "done": [], "other": []}
    return Bundle(**vars(bundle) | texts | lists)


def as_json(state: State, detailed: bool = False) -> Json:
    return {
        "locks": list(map(leases.as_json, state.locks)),
        "git": [_git_json(path, status) for path, status in state.git.items()],
        "lines": [_line_json(line, detailed) for line in state.lines],
        "automations": list(map(display.as_json, state.automations)),
        "warnings": state.warnings,
    }


def _git_json(path: str, status: Status) -> Json:
    return {
        "path": path,
        "branch": status.branch or None,
        "commit": status.commit or None,
        "changed": len(status.changed),
        "untracked": len(status.untracked),
        "remarks": status.remarks,
        "error": status.error or None,
    }


def _line_json(line: LineState, detailed: bool) -> Json:
    bundle = line.bundle
    details = ("verify", "constraints", "done", "decisions", "dead_ends") if detailed and bundle else ()
    return {
        "name": line.name,
        "status": line.status,
        "goal": bundle.goal if bundle else None,
        "next": bundle.next if bundle else [],
        "bundle": line.path,
        "stale": line.verdict.stale,
        "notes": [{"id": note.id, "text": note.text} for note in line.notes],
        "sealed": line.sealed,
        "remarks": [*line.warnings, *line.verdict.mentions],
        "error": line.error or None,
        **{key: getattr(bundle, key) for key in details},
    }
