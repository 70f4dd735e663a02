"""Scans and the store's knowledge, put together: each session's figures, and their totals."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable

import msgspec

from continuity.audit import ledger, sources
from continuity.audit.clock import iso
from continuity.audit.known import Known
from continuity.audit.scan import Finding, Requests, Scan
from continuity.errors import Refused
from continuity.record import Json
from continuity.rules.text import counted, some
from continuity.store import names
from continuity.store.paths import is_within

# What a generated prompt allows before the work starts; state that comes later than this came late.
_PROBES = 3


class Session(msgspec.Struct):
    path: str
    scan: Scan
    subagents: list[Session] = []
    budget: int | None = None
    findings: list[Finding] = []

    @property
    def calls(self) -> int:
        return len(self.scan.call_rows)


class Report(msgspec.Struct):
    sessions: list[Session]  # oldest first; a subagent only where its own file was asked for
    mains: list[Session]  # those that are no other's subagent
    left_out: dict[str, str]
    known: Known
    line: str | None
    max_calls: int | None

    def over(self) -> list[Session]:
        return [session for session in self.mains if self.max_calls is not None and session.calls > self.max_calls]


def build(given: list[str], cwd: str, line: str | None, max_calls: int | None, progress: sources.Progress) -> Report:
    known = Known(cwd)
    trees = [] if given else sources.trees(cwd, known.root)
    recorded = [row.transcript for row in known.sessions.values() if not given and os.path.isfile(row.transcript)]
    asked = sources.named(given) if given else sources.distinct([*recorded, *sources.of_trees(trees)])
    scans, left_out = sources.scan_all(sources.distinct([*asked, *sources.subagents_of(asked)]), progress)
    if not given:
        scans = {path: scan for path, scan in scans.items() if scan.id in known.sessions or _ran_in(scan, trees)}
    everyone = sorted((_session(path, scan, known) for path, scan in scans.items()), key=_age)
    mains = _adopt(everyone)
    if not mains:
        raise _nothing_found(given, trees, left_out)
    if line is not None:
        line = _resolve(line, [*known.lines, *(name for session in mains for name in session.scan.lines)])
        mains = [session for session in mains if names.fold(line) in map(names.fold, session.scan.lines)]
        if not mains:
            raise Refused("no_sessions", f"No session here worked on {line}. Run `continuity audit` to see them all.")
    for session in mains:
        session.findings += _against_limits(session, max_calls)
    listed = {session.path for session in mains}
    listed |= {agent.path for session in mains for agent in session.subagents}.intersection(asked if given else ())
    return Report([each for each in everyone if each.path in listed], mains, left_out, known, line, max_calls)


def _ran_in(scan: Scan, trees: list[str]) -> bool:
    return not scan.cwd or bool(scan.parent) or any(is_within(scan.cwd, tree) for tree in trees)


def _age(session: Session) -> tuple[float, float, str]:
    return session.scan.started or 0, session.scan.ended or 0, session.path


def _session(path: str, scan: Scan, known: Known) -> Session:
    row = known.sessions.get(scan.id)
    if row:
        scan.host = row.host
        if row.line:
            scan.lines = [*(line for line in scan.lines if line != row.line), row.line]
        # Some hosts do not save what a hook adds to a prompt.
        if row.state_at is not None and (scan.calls_before_state is None or row.state_at < scan.calls_before_state):
            scan.calls_before_state, scan.state_from, scan.state_row = row.state_at, "hook", None
    scan.lines = [names.same(known.lines, line) or line for line in scan.lines]
    findings = [msgspec.structs.replace(finding, path=path) for finding in scan.findings]
    return Session(path, scan, budget=row.budget if row else None, findings=findings)


def _adopt(everyone: list[Session]) -> list[Session]:
    """Gives each subagent to the session at the top of its chain, and returns the sessions."""
    by_id, mains = {session.scan.id: session for session in everyone}, []
    for session in everyone:
        chain = [session.scan.id]
        while (parent := by_id[chain[-1]].scan.parent) in by_id and parent not in chain:
            chain.append(parent)
        if len(chain) > 1 and parent not in chain:
            by_id[chain[-1]].subagents.append(session)
        else:
            mains.append(session)
    return mains


def _nothing_found(given: list[str], trees: list[str], left_out: dict[str, str]) -> Refused:
    if left_out and given:
        why = some([f"{path} is {reason}" for path, reason in left_out.items()])
        return Refused("not_a_transcript", f"{why}. Name a host's session file, or nothing for this project's.")
    where = f"in {some(given)}" if given else f"of a session in {trees[0]}"
    return Refused("no_transcripts", f"There is no transcript {where}. Name some: `continuity audit PATH...`.")


def _resolve(line: str, lines: list[str]) -> str:
    spelled = {names.fold(name): name for name in reversed(lines)}
    wanted = names.fold(line)
    fits = [wanted] if wanted in spelled else [name for name in spelled if wanted and name.startswith(wanted)]
    if len(fits) == 1:
        return spelled[fits[0]]
    choices = ", ".join(sorted(spelled[name] for name in fits or spelled))
    if fits:
        raise Refused("ambiguous_line", f"{line!r} fits several lines: {choices}. Give the whole name.")
    advice = f"The lines are: {choices}. Give one of them." if choices else "No session here had one: leave out --line."
    raise Refused("unknown_line", f"No line is named {line!r}. {advice}")


def _against_limits(session: Session, max_calls: int | None) -> list[Finding]:
    scan, found = session.scan, []
    before = scan.calls_before_state
    if scan.state_from == "call" and before and before > _PROBES:
        detail = f"state was first seen on call {before + 1} of {session.calls}"
        found.append(Finding("late_state", detail, scan.state_row, before + 1, session.path))
    for kind, limit, words in (("over_budget", session.budget, "its budget"), ("over_limit", max_calls, "--max-calls")):
        if limit is not None and session.calls > limit:
            detail = f"{counted(session.calls, 'tool call')}, and {words} is {limit}"
            found.append(Finding(kind, detail, scan.call_rows[limit], limit + 1, session.path))
    return found


def as_json(report: Report) -> Json:
    return {
        "sessions": [figures(session, report.known) for session in report.sessions],
        "totals": totals(report),
        "line": report.line,
        "max_calls": report.max_calls,
        "over_limit": [session.scan.id for session in report.over()],
        "left_out": [{"path": path, "reason": reason} for path, reason in report.left_out.items()],
        "warnings": report.known.warnings,
    }


def figures(session: Session, known: Known) -> Json:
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
