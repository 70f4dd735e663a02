"""What can be wrong with a store."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from continuity.errors import Refused
from continuity.ops.doctor.finding import Finding, fault, ok, warning
from continuity.ops.install import exclude
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store import database, enrolment, faults, files, paths
from continuity.store.paths import Store
from continuity.store.session import Session
from continuity.system import filesystem, may_write
from continuity.text import counted, quote

_REPAIR = "`continuity doctor --repair`"
_AFRESH = (
    "Notes, bundle files and each sealed version that can still be read are kept; locks and sessions start afresh. "
    "A line whose versions are lost goes by its file, which git may have rewound or removed: read `continuity state`. "
    "Automations end, a running hop too: `continuity auto add` starts a line again."
)
_PATIENCE = 10


def check(store: Store, repair: bool) -> tuple[list[Finding], list[Session]]:
    """Also returns the sessions on record, newest first."""
    if not store.exists():
        message = f"There is no {paths.STORE}/ here or above."
        return [fault("no_store", message, "Run `continuity install`.")], []

    findings: list[Finding] = []
    sessions, trouble = _run_state(store)
    if repair:
        findings += _repair(store, trouble)
        sessions, trouble = _run_state(store)
    if trouble:
        findings.append(trouble)
    findings += _set_up(store)
    findings += _contents(Project(store).for_reading())

    if all(finding.level == "ok" for finding in findings):
        message = f"{store.dir} is enrolled; its config, bundles, notes and run state are sound."
        findings.append(ok("store", message))
    return findings, sessions


def _run_state(store: Store) -> tuple[list[Session], Finding | None]:
    path = store.database_path()
    if not os.path.exists(path):
        return [], None
    try:
        db = database.connect(store, _PATIENCE)
        with closing(db):
            db.verify()
            return db.sessions.newest_first(), None
    except sqlite3.Error as error:
        refusal = database.explain(error)
        if refusal.reason == "damaged_run_state":
            return [], _damaged(path, str(error))
        return [], _refused(refusal)
    except Refused as refusal:
        return [], _refused(refusal)


def _damaged(path: str, cause: str) -> Finding:
    fix = f"Run {_REPAIR}. {_AFRESH}"
    return fault("damaged_run_state", f"{path} is damaged ({cause}).", fix)


def _refused(refusal: Refused) -> Finding:
    """Such a message ends with its own fix."""
    return fault(refusal.reason, refusal.message, "")


def _repair(store: Store, trouble: Finding | None) -> Iterator[Finding]:
    if trouble and trouble.code == "damaged_run_state":
        aside = _move_run_state_aside(store)
        with closing(database.connect(store, _PATIENCE)) as db:
            db.rescue_from(aside)
            rescued = f"{counted(len(db.versions.all()), 'version')} of {counted(len(db.versions.lines()), 'line')}"
        yield ok("repaired", f"The damaged run state is now {aside}; {rescued} could be read. {_AFRESH}")
    log = faults.path(store)
    if os.path.exists(log):
        os.unlink(log)
        yield ok("repaired", "The fault log is cleared.")


def _move_run_state_aside(store: Store) -> str:
    path = store.database_path()
    moment = time.strftime("%Y%m%d-%H%M%S")
    aside = f"{path}.damaged-{moment}-{os.urandom(2).hex()}"
    with files.documents_locked(store, _PATIENCE):
        for suffix in ("-journal", ""):
            with suppress(FileNotFoundError):
                filesystem.replace(path + suffix, aside + suffix)
    return aside


def _set_up(store: Store) -> Iterator[Finding]:
    if not enrolment.has(store.root):
        message = f"{store.dir} is not enrolled, so hooks do nothing here."
        yield fault("not_enrolled", message, "Run `continuity init`.")
    if os.environ.get("CONTINUITY_OFF", "0") not in ("", "0"):
        message = "CONTINUITY_OFF silences the hooks of hosts that this shell starts."
        yield warning("silenced", message, "Unset it.")
    for folder in filter(exclude.is_tracked, store.former_records()):
        message = f"git tracks {folder}, which is for one machine only, so it is not read."
        fix = f"Run `git rm -r --cached {quote(folder)}` if it is your own, else `git rm -rf` on it; then commit."
        yield fault("run_state_tracked", message, fix)
    run = store.run_path()
    if os.path.exists(run) and not may_write(run):
        message = f"{run} cannot be written."
        yield fault("cannot_write", message, "Mend its owner and permissions.")


def _contents(project: Project) -> Iterator[Finding]:
    redactor = Redactor(project)
    for error in redactor.unreadable():
        yield fault("broken_notes", error, "")
    # The rest may quote a bundle.
    for finding in (*_documents(project), *_fault_log(project.store)):
        yield fault(finding.code, redactor.quotation(finding.message), finding.fix)


def _documents(project: Project) -> Iterator[Finding]:
    for error in project.config_errors:
        yield fault("bad_config", error.message, "")
    for line in in_force.unfinished(project):
        if line.status == "broken":
            fix = f"Edit it; `continuity log {quote(line.name)}` lists earlier versions."
            yield fault("broken_bundle", line.error, fix)


def _fault_log(store: Store) -> Iterator[Finding]:
    if not faults.is_recent(store):
        return
    path = faults.path(store)
    message = "Faults were logged in the last day."
    with open(path, encoding="utf-8", errors="replace") as log:
        headings = [row.strip() for row in log if _is_heading(row)]
    if headings:
        message += f" The latest: {headings[-1]}"
    yield fault("recent_faults", message, f"Read {path}, then clear it with {_REPAIR}.")


def _is_heading(row: str) -> bool:
    return row[:1].isdigit() and " continuity " in row[:40]
