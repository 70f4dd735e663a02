"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import os

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from continuity.audit import chart, text
from continuity.audit.figures import findings, of_session, totals
from continuity.audit.report import Report, Session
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
    return os.path.isfile(path) and (path.lower().endswith((".html", ".htm")) or not os.path.getsize(path))


def render(report: Report) -> str:
    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(paths.shipped("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["tokens"] = text.tokens
    page = environment.get_template("audit.html").render(
        line=report.line,
        sessions=[_session(session, report) for session in report.mains],
        plot=chart.plot(report.mains, report.known),
        summary=text.summary(totals(report)),
        remarks=text.remarks(report),
    )
    return harmless(page)


def _session(session: Session, report: Report) -> Json:
    figures = of_session(session, report.known)
    return figures | {
        "name": short_id(figures["id"]),
        "started": text.local_time(session.scan.started),
        "calls": text.calls(figures),
        "state": text.state(figures),
        "facts": text.facts(figures),
        "over": any(finding.kind in ("over_limit", "over_budget") for finding in session.findings),
        "findings": [
            {"kind": each.kind.replace("_", " "), "detail": each.detail, "place": text.place(each, session.path)}
            for each in findings(session)
        ],
    }
