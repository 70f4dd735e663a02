"""The report for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Callable

from continuity.amounts import local_time
from continuity.ops.reporting import wording
from continuity.ops.reporting.values import Hop, LineReport, Report
from continuity.ops.reporting.wording import APART, MARKS
from continuity.rules import secrets
from continuity.text import counted, harmless, one_line, some

Paint = Callable[[str, str], str]

_OUTCOME_COLUMNS = 9
_UNDER_HOP = " " * 4
_LONGEST_REMARK = 400
_FILES_NAMED = 6
_SPARE_ROWS = 3  # for the prompt, and for rows that the terminal wraps


def render(report: Report, paint: Paint, columns: int, height: int) -> str:
    """One that is higher than the screen ends as it began, so that what needs its reader is what they see."""
    needs = _needs(report, paint, columns)
    rows = [*needs, "", _summary(report, paint)]
    for line in report.lines:
        rows += ["", _heading(line, paint)]
        if len(report.lines) > 1:
            rows.append(f"  {paint(APART.join(wording.totals(line.hops)), 'dim')}")
        for hop in line.hops:
            rows += _hop(hop, paint, columns)
    if len(rows) + _SPARE_ROWS > height:
        rows += ["", _summary(report, paint), "", *needs]
    if len(needs) + _SPARE_ROWS > height:
        count = counted(len(wording.pressing(report)), "thing")
        rows.append(paint(f"That is {count} in all; the most pressing come first.", "label"))
    return "\n".join(rows)


def _summary(report: Report, paint: Paint) -> str:
    hops = []
    for line in report.lines:
        hops += line.hops
    since = paint(f"Since {local_time(report.since)}", "label")
    return f"{since}: {APART.join(wording.totals(hops))}"


def _needs(report: Report, paint: Paint, columns: int) -> list[str]:
    rows = []
    for line, need in wording.pressing(report):
        style = wording.urgency(need)
        first, *rest = _wrapped(f"  {MARKS[style]} {line}  ", one_line(need.text, 2 * _LONGEST_REMARK), columns)
        rows.append(f"  {paint(MARKS[style], style)} {paint(harmless(line), 'name')}  {first}")
        rows += rest
        rows += [f"{_UNDER_HOP}{row}".rstrip() for row in harmless(need.quotation).splitlines()]
        rows.append(f"      {paint(harmless(need.command), 'label')}")
    if not rows:
        return [paint("Nothing needs you.", "label")]
    return [paint("Needs you", "label"), *rows]


def _wrapped(lead: str, words: str, columns: int) -> list[str]:
    """The first row leaves room for `lead`, which its caller paints."""
    room = " " * min(len(lead), columns // 2)
    rows = textwrap.wrap(
        words,
        max(20, columns),
        initial_indent=room,
        subsequent_indent=_UNDER_HOP,
        break_long_words=False,
        break_on_hyphens=False,
    )
    if not rows:
        return [""]
    return [rows[0].lstrip(), *rows[1:]]


def _heading(line: LineReport, paint: Paint) -> str:
    standing = one_line(wording.standing(line), _LONGEST_REMARK)
    return f"{paint(harmless(line.name), 'name')}  {standing}"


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
        lead = f"{_UNDER_HOP}{label}: "
        first, *rest = _wrapped(lead, one_line(words, _LONGEST_REMARK), columns)
        rows += [paint(lead, "dim") + first, *rest]
    return rows
