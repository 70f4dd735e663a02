"""`watch` for a terminal: the active lines, redrawn in place, with transitions scrolling above them.

Users' words are always in a `Text`, which is never read as markup.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from continuity.durations import show_duration
from continuity.ops.reporting.progress import Event, Progress, Sight
from continuity.ops.reporting.wording import APART, MARKS

_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "name": "cyan", "dim": "dim"}
_BAR = 12
_NAME_COLUMNS = 20
_STATUS_COLUMNS = 9


@contextmanager
def opened(stream: TextIO) -> Iterator[LiveView]:
    console = Console(file=stream, highlight=False)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield LiveView(live)


class LiveView:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._drawn: object = None
        self._name_columns = 0

    def show(self, sight: Sight) -> None:
        names = [event.line for event in sight.events] + [progress.line for progress in sight.active]
        self._name_columns = max([self._name_columns, *map(cell_len, names)])
        rows = []
        brief = []
        for progress in sight.active:
            position = _position(progress, self._name(progress.line, "bold cyan"))
            doing = _doing(progress)
            rows += [Text(), _row(position, "  ", (progress.step, "bold")), doing, _figures(progress)]
            brief.append(_row(position, doing))
        console = self._live.console
        if len(rows) >= console.height:
            rows = brief
        self._live.update(Group(*rows))
        for event in sight.events:
            if event.text or event.outcome != "pending":  # its start follows at once
                console.print(_event(event, self._name(event.line, "cyan")))
        drawn = (rows, console.size)
        if drawn != self._drawn:
            self._drawn = drawn
            self._live.refresh()

    def _name(self, line: str, style: str) -> Text:
        name = Text(line, style)
        name.truncate(min(self._name_columns, _NAME_COLUMNS), overflow="ellipsis", pad=True)
        return name


def _row(*parts: str | Text | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _position(progress: Progress, name: Text) -> Text:
    filled = _BAR * (progress.number - 1) // progress.total
    return _row(
        name,
        "  ",
        ("━" * filled, "green"),
        ("─" * (_BAR - filled), "dim"),
        f"  step {progress.number} of {progress.total}",
    )


def _doing(progress: Progress) -> Text:
    if not progress.started:
        return Text(f"  {progress.doing}", "yellow")
    elapsed = show_duration(time.time() - progress.started)
    return _row("  ", (progress.doing, "cyan"), (f"{APART}{elapsed}", "dim"), "  ", progress.activity)


def _figures(progress: Progress) -> Text:
    parts = [
        Text(progress.check, _STYLES[progress.check_style]),
        Text(progress.context, "dim"),
        Text(progress.cost, "dim"),
    ]
    return Text.assemble("  ", Text(APART).join(part for part in parts if part))  # it wraps: a cut total misleads


def _event(event: Event, name: Text) -> Table:
    """A long text wraps under itself."""
    style = _STYLES[event.style]
    lead = _row(
        (time.strftime("%H:%M:%S ", time.localtime(event.time)), "dim"),
        name,
        (f" {event.automation} ", "dim"),
        (f"{MARKS[event.style]} {event.outcome:<{_STATUS_COLUMNS}}", style),
    )
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(lead, Text(event.text))
    return grid
