"""Scans and the store's knowledge, put together: the sessions asked for, each with its subagents."""

from __future__ import annotations

import os

import msgspec
from msgspec.structs import replace

from continuity.audit import sources
from continuity.audit.known import Known
from continuity.audit.scan import Finding, Scan
from continuity.errors import Refused
from continuity.store import names
from continuity.store.paths import is_within
from continuity.text import counted, some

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
    everyone = sorted((_session(path, scan, known) for path, scan in scans.items()), key=_age)
    mains = [each for each in _adopt(everyone) if given or each.scan.id in known.sessions or _ran_in(each.scan, trees)]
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
    return not scan.cwd or any(is_within(scan.cwd, tree) for tree in trees)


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
    findings = [replace(finding, path=path, detail=known.withheld(finding.detail)) for finding in scan.findings]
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
