"""The report as one HTML page."""

from __future__ import annotations

from continuity.amounts import local_time
from continuity.durations import show_duration
from continuity.ops import pages
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.reporting import diffs, showing, wording
from continuity.ops.reporting.values import Hop, LineReport, Report
from continuity.rules import secrets
from continuity.structs import Json

# Each diff costs several calls of git, so the latest hops get theirs and the rest name the command.
_MOST_DIFFS = 100
_BYTES_A_DIFF = 100_000
_BYTES_A_PAGE = 2_000_000
_MOST_FILES = 100
_OPEN_UP_TO = 8  # hops


def write(project: Project, report: Report, path: str) -> None:
    pages.write(path, _Page(project, report).render())


class _Page:
    def __init__(self, project: Project, report: Report) -> None:
        self._project = project
        self._report = report
        self._redactor = Redactor(project)
        self._hops: list[Hop] = []
        for line in report.lines:
            self._hops += line.hops
        self._diffs = self._latest_diffs()

    def render(self) -> str:
        return pages.render(
            "report.html",
            since=local_time(self._report.since),
            totals=wording.totals(self._hops),
            lines=[self._line(line) for line in self._report.lines],
            needs=wording.pressing(self._report),
            unfolded=len(self._hops) <= _OPEN_UP_TO,
            marks=wording.MARKS,
            urgency=wording.urgency,
            mask=secrets.mask,
        )

    def _latest_diffs(self) -> dict[str, diffs.Diff]:
        changing = [hop.row for hop in self._hops if hop.row.files]
        changing.sort(key=lambda row: row.started, reverse=True)
        found = {}
        size = 0
        for row in changing[:_MOST_DIFFS]:
            found[row.id] = diffs.of(self._project, self._redactor, row, _BYTES_A_DIFF)
            size += found[row.id].size
            if size >= _BYTES_A_PAGE:
                break
        return found

    def _line(self, line: LineReport) -> Json:
        return {
            "name": line.name,
            "goal": line.goal,
            "standing": wording.standing(line),
            "totals": wording.totals(line.hops),
            "hops": [self._hop(hop) for hop in line.hops],
        }

    def _hop(self, hop: Hop) -> Json:
        row = hop.row
        outcome, style = wording.outcome(row)
        check, check_style = wording.check(row)
        diff = self._diffs.get(row.id)
        if diff is None:
            diff = diffs.Diff(files=[])
            if row.files:
                diff.remark = f"The page has no room for this diff; `continuity auto diff {row.id}` prints it."
        in_diff = {file.path for file in diff.files}
        other_files = [path for path in row.files if path not in in_diff]
        remarks = wording.remarks(row)
        if row.unchecked_because:
            remarks.append(("unchecked", row.unchecked_because))
        return {
            "id": row.id,
            "outcome": outcome,
            "style": style,
            "step": wording.step(row),
            "check": check,
            "check_style": check_style,
            "facts": [wording.files(row), *wording.cost_and_time(hop)],
            "started": local_time(row.started),
            "host": row.host,
            "commit": row.commit,
            "remarks": remarks,
            "check_run": self._check_run(row.line, row.check_after),
            "commit_refusal": row.commit_refusal,
            "diff": diff,
            "other_files": other_files[:_MOST_FILES],
            "unnamed_files": len(other_files[_MOST_FILES:]),
        }

    def _check_run(self, line: str, run: Json | None) -> Json | None:
        if run is None:
            return None
        return {
            "command": secrets.mask(run["command"]),
            "passed": run["passed"],
            "output": showing.quotation(self._redactor, line, run["output"]).strip("\n"),
            "took": show_duration(run["seconds"]),
        }
