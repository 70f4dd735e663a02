"""What can be wrong with a store."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from continuity.errors import Refused
from continuity.ops import notes
from continuity.ops.doctor.finding import Finding, fault, ok, warning
from continuity.ops.install import exclude
from continuity.ops.project import Project
from continuity.store import database, enrolment, faults, files, lines, paths
from continuity.store.paths import Store
from continuity.store.rows import Session
from continuity.text import quote

_REPAIR = "`continuity doctor --repair`"
_AFRESH = (
    "Bundles and notes are kept; locks and earlier versions start afresh. "
    "Automations end, a running hop too: `continuity auto add` starts a line again."
)
_PATIENCE = 10


def check(store: Store, repair: bool) -> tuple[list[Finding], list[Session]]:
    """Also returns the sessions on record, newest first."""
    if not os.path.isdir(store.dir):
        return [fault("no_store", f"There is no {paths.STORE}/ here or above.", "Run `continuity install`.")], []
    sessions, trouble = _run_state(store)
    findings = list(_repair(store, trouble)) if repair else []
    if findings:
        sessions, trouble = _run_state(store)
    project = Project(store)
    summaries = notes.summaries(project)
    findings += [*filter(None, [trouble]), *_set_up(store)]
    findings += [fault("broken_notes", summary.error, "") for summary in summaries.values() if summary.error]
    withhold = notes.withholder(summaries)
    for finding in (*_documents(project), *_fault_log(store)):  # these may quote a bundle
        findings.append(fault(finding.code, withhold(finding.message), finding.fix))
    if all(finding.level == "ok" for finding in findings):
        findings.append(ok("store", f"{store.dir} is enrolled; its config, bundles, notes and run state are sound."))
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
        return [], _damaged(path, str(error)) if refusal.reason == "damaged_run_state" else _refused(refusal)
    except Refused as refusal:
        return [], _refused(refusal)


def _damaged(path: str, cause: str) -> Finding:
    return fault("damaged_run_state", f"{path} is damaged ({cause}).", f"Run {_REPAIR}. {_AFRESH}")


def _refused(refusal: Refused) -> Finding:
    """Such a message ends with its own fix."""
    return fault(refusal.reason, refusal.message, "")


def _repair(store: Store, trouble: Finding | None) -> Iterator[Finding]:
    if trouble and trouble.code == "damaged_run_state":
        path = store.database_path()
        aside = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        with files.documents_locked(store, _PATIENCE):
            for suffix in ("-journal", ""):
                with suppress(FileNotFoundError):
                    os.rename(path + suffix, aside + suffix)
        yield ok("repaired", f"The damaged run state is now {aside}. {_AFRESH}")
    if os.path.exists(faults.path(store)):
        os.unlink(faults.path(store))
        yield ok("repaired", "The fault log is cleared.")


def _set_up(store: Store) -> Iterator[Finding]:
    if not enrolment.has(store.root):
        yield fault("not_enrolled", f"{store.dir} is not enrolled, so hooks do nothing here.", "Run `continuity init`.")
    if os.environ.get("CONTINUITY_OFF", "0") not in ("", "0"):
        yield warning("silenced", "CONTINUITY_OFF silences the hooks of hosts that this shell starts.", "Unset it.")
    run = store.run_path()
    if exclude.is_tracked(run):
        fix = f"Run `git rm -r --cached {paths.STORE}/run` in {store.root}, and commit."
        yield fault("run_state_tracked", f"{run} is for this machine only, but git tracks it.", fix)
    if os.path.exists(run) and not os.access(run, os.W_OK):
        yield fault("cannot_write", f"{run} cannot be written.", "Mend its owner and permissions.")


def _documents(project: Project) -> Iterator[Finding]:
    yield from (fault("bad_config", error.message, "") for error in project.config_errors)
    for line in lines.unfinished(project.store):
        if line.status == "broken":
            fix = f"Edit it; `continuity log {quote(line.name)}` lists earlier versions."
            yield fault("broken_bundle", line.error, fix)


def _fault_log(store: Store) -> Iterator[Finding]:
    if faults.is_recent(store):
        with open(faults.path(store), encoding="utf-8", errors="replace") as log:
            headings = [row.strip() for row in log if row[:1].isdigit() and " continuity " in row[:40]]
        latest = f" The latest: {headings[-1]}" if headings else ""
        fix = f"Read {faults.path(store)}, then clear it with {_REPAIR}."
        yield fault("recent_faults", f"Faults were logged in the last day.{latest}", fix)
