"""The words and figures that the terminal and the page share."""

from __future__ import annotations

import os
from datetime import datetime

from continuity.audit.report import Report
from continuity.audit.scan import Finding
from continuity.structs import Json
from continuity.text import counted, some

UNKNOWN = "-"


def tokens(number: int | None) -> str:
    if number is None:
        return UNKNOWN
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}" if number < size * 999.5 else f"{number // size}{unit}"
    return str(number)


def local_time(time: float | None) -> str:
    return UNKNOWN if time is None else f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"


def calls(figures: Json) -> str:
    return f"{figures['tool_calls']}{'' if figures.get('budget') is None else '/' + str(figures['budget'])}"


def state(figures: Json) -> str:
    before = figures["calls_before_state"]
    if before is None:
        return UNKNOWN
    return f"call {before + 1}" if figures["state_from"] == "call" else f"hook@{before}" if before else "hook"


def _credits(amount: float) -> str:
    return f"{amount:.10g} credit{'' if amount == 1 else 's'}"


def facts(figures: Json) -> str:
    """What a row of the table has no room for."""
    said = [counted(figures["prompts"], "prompt")]
    if figures["tools"]:
        said.append(some([f"{tool} {number}" for tool, number in figures["tools"].items()], 6))
    if figures["compactions"]:
        said.append(counted(figures["compactions"], "compaction"))
    if figures["credits"] is not None:
        said.append(_credits(figures["credits"]))
    if agents := figures["subagents"]:
        share = "" if agents["share"] is None else f" with {agents['share']:.0%} of the tokens"
        said.append(counted(agents["count"], "subagent") + share)
    if skipped := figures["skipped"]:
        kinds = ", ".join(f"{number} {why.replace('_', ' ')}" for why, number in skipped.items())
        said.append(f"{counted(sum(skipped.values()), 'line')} skipped ({kinds})")
    return "; ".join(said)


def place(finding: Finding, own_path: str) -> str:
    file = [] if finding.path == own_path else [os.path.basename(finding.path)]
    numbers = (("line", finding.row), ("call", finding.call))
    return ", ".join([*file, *(f"{noun} {number}" for noun, number in numbers if number)])


def summary(totals: Json) -> str:
    said = [counted(totals["sessions"], "session"), counted(totals["tool_calls"], "tool call")]
    if totals["input_tokens"] is not None:
        said.append(counted(totals["requests"], "request"))
        said.append(f"{tokens(totals['input_tokens'])} tokens in and {tokens(totals['output_tokens'])} out")
    if totals["credits"] is not None:
        said.append(_credits(totals["credits"]))
    return f"In all, subagents included: {', '.join(said)}."


def remarks(report: Report) -> list[str]:
    return [*(f"Left out: {path} is {reason}." for path, reason in report.left_out.items()), *report.known.warnings]
