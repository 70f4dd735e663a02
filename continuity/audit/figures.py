"""Each session's figures, and their totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import msgspec

from continuity.audit import ledger
from continuity.audit.clock import iso
from continuity.audit.known import Known
from continuity.audit.report import Report, Session
from continuity.audit.scan import Finding, Requests, Scan
from continuity.structs import Json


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
    scan, requests = session.scan, session.scan.requests
    measured = any(requests.sizes)
    compacted_last = scan.compactions[-1:] == [len(requests.keys)]
    return {
        "id": scan.id,
        "host": scan.host,
        "path": session.path,
        "parent": scan.parent or None,
        "line": scan.lines[-1] if scan.lines else None,
        "started": iso(scan.started),
        "ended": iso(scan.ended),
        "prompts": scan.prompts,
        "requests": len(requests.keys) or (None if scan.replied else 0),
        "tool_calls": session.calls,
        "tools": dict(Counter(scan.tools).most_common()),
        "failures": scan.failures,
        "budget": session.budget,
        "input_tokens": sum(requests.sent) if measured else None,
        "output_tokens": sum(requests.written) if measured else None,
        "credits": _credits([scan]),
        "peak_context": max(requests.sizes) if measured else None,
        "last_context": None if compacted_last else next(filter(None, reversed(requests.sizes)), None),
        "compactions": len(scan.compactions),
        "handoffs": len(known.handoffs.get(scan.id, ())),
        "subagents": _subagents(session),
        "calls_before_state": scan.calls_before_state,
        "state_from": scan.state_from,
        "would_refuse": scan.would_refuse,
        "findings": msgspec.to_builtins(findings(session)),
        "skipped": scan.skipped,
    }


def findings(session: Session) -> list[Finding]:
    """The gravest first, then by place."""
    first = ("over_limit", "over_budget", "late_state", "improvised_prompt", "would_refuse")
    rank = {kind: place for place, kind in enumerate(first)} | {"failures": len(first) + 1}
    own = sorted(session.findings, key=lambda finding: rank.get(finding.kind, len(first)))
    return [*own, *(finding for agent in session.subagents for finding in agent.findings)]


def _delegated(session: Session) -> list[Requests]:
    """Subagents' own files, where there are any, say again what their parent's does."""
    return [agent.scan.requests for agent in session.subagents] or [session.scan.delegated]


def _subagents(session: Session) -> Json | None:
    requests, sent, written = ledger.once(_delegated(session))
    if not (requests or session.subagents):
        return None
    own = sum(session.scan.requests.sent) + sum(session.scan.requests.written)
    return {
        "count": len(session.subagents) or session.scan.agents,
        "requests": requests,
        "tool_calls": sum(agent.calls for agent in session.subagents) if session.subagents else None,
        "input_tokens": sent,
        "output_tokens": written,
        "share": round((sent + written) / (sent + written + own), 3) if sent + written else None,
    }


def totals(report: Report) -> Json:
    """Subagents included. A resumed or forked session's file copies earlier requests, which count once."""
    mains = report.mains
    scans = [each.scan for session in mains for each in (session, *session.subagents)]
    tables = [table for session in mains for table in (session.scan.requests, *_delegated(session))]
    requests, sent, written = ledger.once(tables)
    return {
        "sessions": len(mains),
        "prompts": sum(session.scan.prompts for session in mains),
        "requests": requests or (None if any(scan.replied for scan in scans) else 0),
        "tool_calls": len({key for scan in scans for key in scan.call_keys}),
        "input_tokens": sent if sent or written else None,
        "output_tokens": written if sent or written else None,
        "credits": _credits(session.scan for session in mains),
        "peak_context": max((max(session.scan.requests.sizes, default=0) for session in mains), default=0) or None,
        "compactions": sum(len(session.scan.compactions) for session in mains),
        "would_refuse": sum(scan.would_refuse for scan in scans),
    }


def _credits(scans: Iterable[Scan]) -> float | None:
    charges = {key: amount for scan in scans for key, amount in scan.credits.items()}
    return round(sum(charges.values()), 6) if charges else None
