"""The report for a terminal."""

from __future__ import annotations

from collections.abc import Callable

from continuity.amounts import local_time
from continuity.ops.reporting import wording
from continuity.ops.reporting.values import Hop, LineReport, Report
from continuity.ops.reporting.wording import APART, MARKS
from continuity.rules import secrets
from continuity.text import harmless, one_line, some

Paint = Callable[[str, str], str]

_OUTCOME_COLUMNS = 9
_UNDER_HOP = " " * 4
_LONGEST_REMARK = 400
_FILES_NAMED = 6


def render(report: Report, paint: Paint, columns: int, height: int) -> str:
    """One that is higher than the screen ends as it began, so that what needs its reader is what they see."""
    head = [*_needs(report, paint), "", _summary(report, paint)]
    body = []
    for line in report.lines:
        body += ["", *_line(line, paint, columns)]
    rows = head + body
    if len(rows) >= height:
        rows += ["", _summary(report, paint), "", *_needs(report, paint)]
    return "\n".join(rows)


def _summary(report: Report, paint: Paint) -> str:
    hops = []
    for line in report.lines:
        hops += line.hops
    since = paint(f"Since {local_time(report.since)}", "label")
    return f"{since}: {APART.join(wording.totals(hops))}"


def _needs(report: Report, paint: Paint) -> list[str]:
    rows = []
    for line in report.lines:
        name = paint(harmless(line.name), "name")
        for need in line.needs:
            style = wording.urgency(need)
            rows.append(f"  {paint(MARKS[style], style)} {name}  {one_line(need.text, 2 * _LONGEST_REMARK)}")
            rows.append(f"      {paint(harmless(need.command), 'label')}")
    if not rows:
        return [paint("Nothing needs you.", "label")]
    return [paint("Needs you", "label"), *rows]


def _line(line: LineReport, paint: Paint, columns: int) -> list[str]:
    rows = [f"{paint(harmless(line.name), 'name')}  {one_line(wording.standing(line), _LONGEST_REMARK)}"]
    rows.append(f"  {paint(APART.join(wording.totals(line.hops)), 'dim')}")
    for hop in line.hops:
        rows += _hop(hop, paint, columns)
    return rows


def _hop(hop: Hop, paint: Paint, columns: int) -> list[str]:
    row = hop.row
    outcome, style = wording.outcome(row)
    lead = f"{MARKS[style]} {outcome:<{_OUTCOME_COLUMNS}}"
    room = max(20, columns - len(f"  {lead} {row.id}  "))
    rows = [f"  {paint(lead, style)} {paint(row.id, 'dim')}  {one_line(wording.step(row), room)}"]
    facts = [paint(*wording.check(row)), wording.files(row)]
    if row.commit:
        facts.append(f"commit {row.commit[:7]}")
    facts += wording.cost_and_time(hop)
    rows.append(_UNDER_HOP + APART.join(facts))
    if row.files:
        named = one_line(secrets.mask(some(row.files, _FILES_NAMED)), _LONGEST_REMARK)
        rows.append(_UNDER_HOP + paint(named, "dim"))
    for label, words in wording.remarks(row):
        rows.append(f"{_UNDER_HOP}{paint(f'{label}:', 'dim')} {one_line(words, _LONGEST_REMARK)}")
    return rows
