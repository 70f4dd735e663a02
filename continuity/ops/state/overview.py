"""The first screen as text: the overview of all lines."""

from __future__ import annotations

import time

from continuity.durations import show_duration
from continuity.git.repository import Status
from continuity.ops.automations import display, status
from continuity.ops.lock import leases
from continuity.ops.sealing import stamps
from continuity.ops.state.gather import LineState, State
from continuity.rules.anchor import anchor
from continuity.store.note_rows import Note
from continuity.text import harmless, one_line, pad, quote, some, width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Paint = Callable[[str, str], str]  # text, and one of: label, name, good, warn, bad, dim

BEGIN = 'Open a line: `continuity handoff LINE --goal "..." --next "..."`.'
NO_STORE = "There is no store here. Run `continuity install` (or `continuity init`, for no hooks)."
_INDENT = 9
_ALIGNED_UP_TO = 48


def plain(text: str, style: str) -> str:
    return text


def block(label: str, rows: list[str], paint: Paint) -> list[str]:
    """Rows must be harmless already, since they may hold colour."""
    lead = paint(f"[{label}]".ljust(_INDENT), "label")
    return [(" " * _INDENT if index else lead) + row for index, row in enumerate(rows)]


def lock_rows(state: State) -> list[str]:
    rows = []
    for lease in state.locks:
        mine = state.viewer and lease.session == state.viewer
        row = "held by this session, which may write" if mine else f"held by {leases.describe(lease)}"
        rows.append(one_line(row + (f", in {lease.tree}" if lease.tree != state.tree else ""), 240))
    return rows or ["free" if state.run_known else "unknown"]


def git_rows(statuses: dict[str, Status]) -> list[str]:
    rows = [("" if path == "." else f"{path}: ") + _git_row(status) for path, status in statuses.items()]
    return [one_line(row, 200) for row in rows] or ["not a git repository"]


def _git_row(status: Status) -> str:
    if status.error:
        return status.error
    head = f"{status.branch or 'detached HEAD'} @ {status.commit[:7]}"
    counts = [f"{len(paths)} {kind}" for kind in ("changed", "untracked") if (paths := getattr(status, kind))]
    return ", ".join(
        [head if status.commit else f"{status.branch}, no commits yet", *(counts or ["clean"]), *status.remarks]
    )


def freshness(line: LineState, most: int) -> tuple[str, str]:
    """What to think of the bundle, and the style to show that in."""
    verdict = line.verdict
    if line.bundle is None:
        return "BROKEN", "bad"
    age = [] if verdict.age is None else [show_duration(verdict.age)]
    lead = "" if line.status == "open" else f"{line.status.replace('awaiting-', 'awaiting its ')}; "
    if verdict.stale:
        return f"{lead}STALE: {', '.join([some(verdict.stale, most), *verdict.mentions])}", "bad"
    if not line.sealed:
        return f"{lead}not sealed", "warn"
    return lead + ", ".join(["fresh", *age, *verdict.mentions]), "warn" if lead else "good"


def note_age(note: Note) -> str:
    then = stamps.sealed_at({"time": note.time})
    return "" if then is None else f", {show_duration(max(0, time.time() - then))}"


def automation_rows(state: State) -> list[str]:
    rows = []
    for automation in filter(status.needs_attention, state.automations):
        if not (state.viewer and automation.session == state.viewer):
            row = f"{automation.line} {automation.id} {one_line(display.headline(automation), 160)}"
            hint = " (`continuity auto resume`)" if status.can_resume(automation) else ""
            rows.append(harmless(row) + hint)
    return rows


def overview(state: State, paint: Paint = plain) -> str:
    rows = block("lock", lock_rows(state), paint) + block("git", git_rows(state.git), paint)
    rows += block("warn", [paint(one_line(warning, 400), "warn") for warning in state.warnings], paint)
    count = f"{len(state.lines)} open: work only on the one you were given" if state.lines else "none open"
    rows += block("lines", [count], paint) + _line_rows(state.lines, paint)
    rows += block("notes", [row for line in state.lines if (row := _note_row(line))] or ["none"], paint)
    rows += block("auto", automation_rows(state) or ["none" if state.run_known else "unknown"], paint)
    rows += block("start", [harmless(_start_row(line)) for line in state.lines] or [BEGIN], paint)
    return "\n".join(rows)


def _line_rows(lines: list[LineState], paint: Paint) -> list[str]:
    verdicts = [freshness(line, 3) for line in lines]
    table = [
        (one_line(line.name, 120), one_line(verdict, 200), _entry_point(line))
        for line, (verdict, _) in zip(lines, verdicts, strict=True)
    ]
    widths = [
        max((w for cell in cells if (w := width(cell)) <= _ALIGNED_UP_TO), default=0)
        for cells in zip(*table, strict=True)
    ]
    rows = []
    for line, cells, (_, style) in zip(lines, table, verdicts, strict=True):
        name, verdict, step = map(pad, cells, widths)
        rows.append(f"  {paint(name, 'name')}  {paint(verdict, style)}  {step}  {paint(harmless(line.path), 'dim')}")
        if line.is_elsewhere:
            rows.append(f"    {paint(harmless(f'in {line.place.tree}'), 'dim')}")
        rows += [f"    {paint(one_line(problem, 400), 'warn')}" for problem in (line.error, *line.warnings) if problem]
    return rows


def _entry_point(line: LineState) -> str:
    if line.bundle is None:
        return "-"
    return f"1. {one_line(line.bundle.next[0], 45)}" if line.bundle.next else "no open step"


def _note_row(line: LineState) -> str:
    withheld = f"({line.withheld} retracted, withheld)" if line.withheld else ""
    if not line.notes:
        return withheld and f"{harmless(line.name)} {withheld}"
    note = line.notes[-1]
    return f"{harmless(line.name)} {note.id}{note_age(note)}: {one_line(note.text, 80)}   {withheld}".rstrip()


def _start_row(line: LineState) -> str:
    if line.status == "open":
        return f"Run `{anchor(line.name)}` and do its first open step."
    if line.status == "blocked":
        return f"{line.name} needs its user: see `{anchor(line.name)}`."
    if line.status == "broken":
        return f"Mend the file named under {line.name}; `continuity log {quote(line.name)}` has its sealed versions."
    return f"Run `continuity done {quote(line.name)}` to check and close it."


def without_store(statuses: dict[str, Status], paint: Paint = plain) -> str:
    return "\n".join(block("git", git_rows(statuses), paint) + block("start", [NO_STORE, BEGIN], paint))
