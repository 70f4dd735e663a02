"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from continuity import amounts
from continuity.audit import chart, formatting
from continuity.audit.figures import findings, of_session, totals
from continuity.audit.report import Report, Session
from continuity.audit.scan import Finding
from continuity.ops import pages
from continuity.store.rows import short_id
from continuity.structs import Json


def write(report: Report, path: str) -> None:
    pages.write(path, render(report))


def render(report: Report) -> str:
    return pages.render(
        "audit.html",
        line=report.line,
        sessions=[_session(session, report) for session in report.mains],
        plot=chart.plot(report.mains, report.known),
        summary=formatting.summary(totals(report)),
        remarks=formatting.remarks(report),
    )


def _session(session: Session, report: Report) -> Json:
    figures = of_session(session, report.known)
    return figures | {
        "name": short_id(figures["id"]),
        "started": amounts.local_time(session.scan.started),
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
