"""The report as a table, with each session's findings under it."""

from __future__ import annotations

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from continuity.audit import text
from continuity.audit.figures import findings, of_session, totals
from continuity.audit.report import Report, Session
from continuity.store.rows import short_id
from continuity.structs import Json
from continuity.text import harmless, one_line

_BARS = "▁▂▃▄▅▆▇█"
_SPARK = 12
_FINDINGS = 8
_NUMBERS = ("requests", "calls", "input", "output", "peak")
# On a narrow terminal columns go in this order, so that no figure is ever cut.
_SPARE = ("started", "output", "host", "requests", "line", "context")


def show(report: Report, colour: bool) -> None:
    console = Console(color_system="auto" if colour else None, highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    rows = [(session, of_session(session, report.known)) for session in report.mains]
    console.print(_table([_cells(*row) for row in rows], [session in report.over() for session, _ in rows], console))
    for session, figures in rows:
        _details(session, figures, console)
    console.print()
    for remark in (text.summary(totals(report)), *text.remarks(report)):
        console.print(_plain(remark), soft_wrap=True)


def sparkline(sizes: list[int], width: int = _SPARK) -> str:
    """From nothing to the session's peak; each bar is the largest of its requests."""
    sizes = [size for size in sizes if size]
    count, peak = min(width, len(sizes)), max(sizes, default=0)
    tops = (max(sizes[len(sizes) * bar // count : len(sizes) * (bar + 1) // count]) for bar in range(count))
    return "".join(_BARS[(top * len(_BARS) - 1) // peak] for top in tops)


def _plain(words: str, style: str = "") -> Text:
    """A `Text` is never read as markup."""
    return Text(harmless(words), style)


def _cells(session: Session, figures: Json) -> dict[str, str]:
    return {
        "session": one_line(short_id(figures["id"]), 18),
        "host": figures["host"],
        "line": one_line(figures["line"] or text.UNKNOWN, 16),
        "started": text.local_time(session.scan.started),
        "requests": text.UNKNOWN if figures["requests"] is None else str(figures["requests"]),
        "calls": text.calls(figures),
        "input": text.tokens(figures["input_tokens"]),
        "output": text.tokens(figures["output_tokens"]),
        "peak": text.tokens(figures["peak_context"]),
        "context": sparkline(session.scan.requests.sizes),
        "state": text.state(figures),
    }


def _table(rows: list[dict[str, str]], over: list[bool], console: Console) -> Table:
    widths = {name: max(len(name), *(Text(row[name]).cell_len for row in rows)) + 2 for name in rows[0]}
    for name in _SPARE:
        if sum(widths.values()) - 2 > console.width:
            del widths[name]
    table = Table(box=None, pad_edge=False)
    for name in widths:
        table.add_column(name, justify="right" if name in _NUMBERS else "left", overflow="fold")
    for row, is_over in zip(rows, over, strict=True):
        cells = (_plain(row[name], "cyan" if name == "context" else "") for name in widths)
        table.add_row(*cells, style="red" if is_over else "")
    return table


def _details(session: Session, figures: Json, console: Console) -> None:
    found = findings(session)
    lines = [_plain(text.facts(figures))]
    for finding in found[:_FINDINGS]:
        where = text.place(finding, session.path)
        kind = finding.kind.replace("_", " ")
        lines.append(
            Text.assemble((f"{kind}: ", "yellow"), _plain(finding.detail), _plain(where and f" ({where})", "dim"))
        )
    if len(found) > _FINDINGS:
        lines.append(_plain(f"{len(found) - _FINDINGS} more: --json and --html have them all", "dim"))
    name = one_line(short_id(figures["id"]), 40)
    console.print(Text.assemble("\n", (name, "bold"), "  ", _plain(session.path, "dim")), soft_wrap=True)
    for line in lines:
        console.print(Padding(line, (0, 0, 0, 2), expand=False))
