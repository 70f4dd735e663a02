"""Each session's figures, and their totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from continuity.audit.known import Known
from continuity.audit.report import Report, Session
from continuity.audit.scan import Finding, Requests, Scan
from continuity.structs import Json

_GRAVEST = ("over_limit", "over_budget", "late_state", "improvised_prompt", "would_refuse")


class _Sum(msgspec.Struct):
    requests: int
    sent: int
    written: int


def as_json(report: Report) -> Json:
    return {
        "sessions": [of_session(session, report.known) for session in report.sessions],
        "totals": totals(report),
        "line": report.line,
        "max_calls": report.max_calls,
        "over_limit": [session.scan.id for session in report.over()],
        "left_out": [{"path": path, "reason": reason} for path, reason in report.left_out.items()],
        "warnings": report.known.warnings,
    }


def of_session(session: Session, known: Known) -> Json:
    scan = session.scan
    requests = scan.requests
    figures = {
        "id": scan.id,
        "host": scan.host,
        "path": session.path,
        "parent": scan.parent or None,
        "line": next(reversed(scan.lines), None),
        "started": _iso(scan.started),
        "ended": _iso(scan.ended),
        "prompts": scan.prompts,
        "requests": _requests(len(requests.keys), [scan]),
        "tool_calls": session.calls,
        "tools": dict(Counter(scan.tools).most_common()),
        "failures": scan.failures,
        "budget": session.budget,
        "input_tokens": sum(requests.sent),
        "output_tokens": sum(requests.written),
        "credits": _credits([scan]),
        "peak_context": _peak([scan]),
        "last_context": _last_context(scan),
        "compactions": len(scan.compactions),
        "handoffs": len(known.handoffs.get(scan.id, ())),
        "subagents": _subagents(session),
        "calls_before_state": scan.calls_before_state,
        "state_from": scan.state_from,
        "would_refuse": scan.would_refuse,
        "findings": msgspec.to_builtins(findings(session)),
        "skipped": scan.skipped,
    }
    if not any(requests.sizes):
        figures.update(input_tokens=None, output_tokens=None)
    return figures


def findings(session: Session) -> list[Finding]:
    """The gravest first, then by place; its subagents' last."""
    found = sorted(session.findings, key=_rank)
    for agent in session.subagents:
        found += agent.findings
    return found


def totals(report: Report) -> Json:
    """Subagents included. A resumed or forked session's file copies earlier requests, which count once."""
    own = [session.scan for session in report.mains]
    scans = list(own)
    tables = []
    for session in report.mains:
        scans += [agent.scan for agent in session.subagents]
        tables += [session.scan.requests, *_delegated(session)]
    calls = set()
    for scan in scans:
        calls.update(scan.call_keys)
    used = _each_once(tables)
    figures = {
        "sessions": len(own),
        "prompts": sum(scan.prompts for scan in own),
        "requests": _requests(used.requests, scans),
        "tool_calls": len(calls),
        "input_tokens": used.sent,
        "output_tokens": used.written,
        "credits": _credits(own),
        "peak_context": _peak(own),
        "compactions": sum(len(scan.compactions) for scan in own),
        "would_refuse": sum(scan.would_refuse for scan in scans),
    }
    if not (used.sent or used.written):
        figures.update(input_tokens=None, output_tokens=None)
    return figures


def _rank(finding: Finding) -> int:
    if finding.kind in _GRAVEST:
        return _GRAVEST.index(finding.kind)
    if finding.kind == "failures":
        return len(_GRAVEST) + 1
    return len(_GRAVEST)


def _iso(time: float | None) -> str | None:
    if time is None:
        return None
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _requests(recorded: int, scans: list[Scan]) -> int | None:
    """Unknown where there were replies, and no request was recorded."""
    if not recorded and any(scan.replied for scan in scans):
        return None
    return recorded


def _peak(scans: list[Scan]) -> int | None:
    peaks = [max(scan.requests.sizes, default=0) for scan in scans]
    return max(peaks, default=0) or None


def _last_context(scan: Scan) -> int | None:
    sizes = scan.requests.sizes
    if scan.compactions[-1:] == [len(sizes)]:  # nothing has been measured since
        return None
    return next(filter(None, reversed(sizes)), None)


def _delegated(session: Session) -> list[Requests]:
    """Subagents' own files, where there are any, say again what their parent's does."""
    return [agent.scan.requests for agent in session.subagents] or [session.scan.delegated]


def _subagents(session: Session) -> Json | None:
    used = _each_once(_delegated(session))
    if not (used.requests or session.subagents):
        return None
    figures: Json = {
        "count": len(session.subagents) or session.scan.agents,
        "requests": used.requests,
        "tool_calls": None,
        "input_tokens": used.sent,
        "output_tokens": used.written,
        "share": None,
    }
    if session.subagents:
        calls = set()
        for agent in session.subagents:
            calls.update(agent.scan.call_keys)
        figures["tool_calls"] = len(calls.difference(session.scan.call_keys))
    theirs = used.sent + used.written
    if theirs:
        own = sum(session.scan.requests.sent) + sum(session.scan.requests.written)
        figures["share"] = round(theirs / (theirs + own), 3)
    return figures


def _each_once(tables: Iterable[Requests]) -> _Sum:
    sent: dict[int, int] = {}
    written: dict[int, int] = {}
    for table in tables:
        sent.update(zip(table.keys, table.sent, strict=True))
        written.update(zip(table.keys, table.written, strict=True))
    return _Sum(len(sent), sum(sent.values()), sum(written.values()))


def _credits(scans: Iterable[Scan]) -> float | None:
    charges = {}
    for scan in scans:
        charges.update(scan.credits)
    if not charges:
        return None
    return round(sum(charges.values()), 6)
