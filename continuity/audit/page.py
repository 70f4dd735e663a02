"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import os

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from continuity.audit import chart, formatting
from continuity.audit.figures import findings, of_session, totals
from continuity.audit.report import Report, Session
from continuity.audit.scan import Finding
from continuity.errors import Refused
from continuity.store import files, paths
from continuity.store.rows import short_id
from continuity.structs import Json
from continuity.text import harmless


def write(report: Report, path: str) -> None:
    target = os.path.realpath(path)
    if os.path.exists(target) and not _is_replaceable(target):
        raise Refused("not_a_page", f"{path} exists and is not an HTML page. Give --html another file name.")
    files.write_text(target, render(report))


def _is_replaceable(path: str) -> bool:
    """`--html *.jsonl` must not cost a transcript."""
    if not os.path.isfile(path):
        return False
    return path.lower().endswith((".html", ".htm")) or not os.path.getsize(path)


def render(report: Report) -> str:
    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(paths.shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["tokens"] = formatting.tokens
    page = environment.get_template("audit.html").render(
        line=report.line,
        sessions=[_session(session, report) for session in report.mains],
        plot=chart.plot(report.mains, report.known),
        summary=formatting.summary(totals(report)),
        remarks=formatting.remarks(report),
    )
    return harmless(page)


def _session(session: Session, report: Report) -> Json:
    figures = of_session(session, report.known)
    return figures | {
        "name": short_id(figures["id"]),
        "started": formatting.local_time(session.scan.started),
        "calls": formatting.calls(figures),
        "state": formatting.state(figures),
        "facts": formatting.facts(figures),
        "over": any(finding.kind in ("over_limit", "over_budget") for finding in session.findings),
        "findings": [_finding(finding, session) for finding in findings(session)],
    }


def _finding(finding: Finding, session: Session) -> Json:
    return {
        "kind": formatting.in_words(finding.kind),
        "detail": finding.detail,
        "place": formatting.place(finding, session.path),
    }
