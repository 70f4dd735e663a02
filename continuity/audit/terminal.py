"""The report as a table, with each session's findings under it."""

from __future__ import annotations

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from continuity import amounts
from continuity.audit import formatting
from continuity.audit.figures import findings, of_session, totals
from continuity.audit.report import Report, Session
from continuity.audit.scan import Finding
from continuity.store.rows import short_id
from continuity.structs import Json
from continuity.text import harmless, one_line

_BARS = "▁▂▃▄▅▆▇█"
_SPARK = 12
_FINDINGS = 8
_PADDING = 2
_NUMBERS = ("requests", "calls", "input", "output", "peak")
_STYLES = {"context": "cyan"}
# On a narrow terminal columns go in this order, so that no figure is ever cut.
_SPARE = ("started", "output", "host", "requests", "line", "context")


def show(report: Report, colour: bool) -> None:
    if colour:
        console = Console(highlight=False)
    else:
        console = Console(highlight=False, color_system=None)
    if not console.is_terminal:
        console.width = 10_000
    sessions = [(session, of_session(session, report.known)) for session in report.mains]
    rows = [_cells(session, figures) for session, figures in sessions]
    over = {session.path for session in report.over()}
    is_over = [session.path in over for session in report.mains]
    console.print(_table(rows, is_over, console.width))
    for session, figures in sessions:
        _details(session, figures, console)
    console.print()
    for remark in (formatting.summary(totals(report)), *formatting.remarks(report)):
        console.print(_plain(remark), soft_wrap=True)


def sparkline(sizes: list[int], width: int = _SPARK) -> str:
    """From nothing to the session's peak; each bar is the largest of its requests."""
    sizes = [size for size in sizes if size]
    count = min(width, len(sizes))
    peak = max(sizes, default=0)
    bars = ""
    for bar in range(count):
        start = len(sizes) * bar // count
        end = len(sizes) * (bar + 1) // count
        top = max(sizes[start:end])
        bars += _BARS[(top * len(_BARS) - 1) // peak]
    return bars


def _plain(words: str, style: str = "") -> Text:
    """A `Text` is never read as markup."""
    return Text(harmless(words), style)


def _cells(session: Session, figures: Json) -> dict[str, str]:
    return {
        "session": one_line(short_id(figures["id"]), 18),
        "host": figures["host"],
        "line": one_line(figures["line"] or amounts.UNKNOWN, 16),
        "started": amounts.local_time(session.scan.started),
        "requests": formatting.number(figures["requests"]),
        "calls": formatting.calls(figures),
        "input": amounts.tokens(figures["input_tokens"]),
        "output": amounts.tokens(figures["output_tokens"]),
        "peak": amounts.tokens(figures["peak_context"]),
        "context": sparkline(session.scan.requests.sizes),
        "state": formatting.state(figures),
    }


def _table(rows: list[dict[str, str]], over: list[bool], width: int) -> Table:
    columns = _fitting_columns(rows, width)
    table = Table(box=None, pad_edge=False)
    for name in columns:
        if name in _NUMBERS:
            table.add_column(name, justify="right", overflow="fold")
        else:
            table.add_column(name, overflow="fold")
    for row, is_over in zip(rows, over, strict=True):
        cells = [_plain(row[name], _STYLES.get(name, "")) for name in columns]
        if is_over:
            table.add_row(*cells, style="red")
        else:
            table.add_row(*cells)
    return table


def _fitting_columns(rows: list[dict[str, str]], width: int) -> list[str]:
    widths = {}
    for name in rows[0]:
        widest = max(Text(row[name]).cell_len for row in rows)
        widths[name] = max(len(name), widest) + _PADDING
    for name in _SPARE:
        if sum(widths.values()) - _PADDING > width:
            del widths[name]
    return list(widths)


def _details(session: Session, figures: Json, console: Console) -> None:
    found = findings(session)
    lines = [_plain(formatting.facts(figures))]
    lines += [_finding(finding, session) for finding in found[:_FINDINGS]]
    if len(found) > _FINDINGS:
        lines.append(_plain(f"{len(found) - _FINDINGS} more: --json and --html have them all", "dim"))
    name = one_line(short_id(figures["id"]), 40)
    heading = Text.assemble("\n", (name, "bold"), "  ", _plain(session.path, "dim"))
    console.print(heading, soft_wrap=True)
    for line in lines:
        console.print(Padding(line, (0, 0, 0, 2), expand=False))


def _finding(finding: Finding, session: Session) -> Text:
    line = Text()
    line.append(f"{formatting.in_words(finding.kind)}: ", "yellow")
    line.append(_plain(finding.detail))
    where = formatting.place(finding, session.path)
    if where:
        line.append(_plain(f" ({where})", "dim"))
    return line
