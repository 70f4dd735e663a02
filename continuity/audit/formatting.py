"""The words and figures that the terminal and the page share."""

from __future__ import annotations

import os

from continuity.amounts import UNKNOWN, credits, tokens
from continuity.audit.report import Report
from continuity.audit.scan import Finding
from continuity.structs import Json
from continuity.text import counted, some


def number(value: int | None) -> str:
    if value is None:
        return UNKNOWN
    return str(value)


def calls(figures: Json) -> str:
    if figures.get("budget") is None:
        return str(figures["tool_calls"])
    return f"{figures['tool_calls']}/{figures['budget']}"


def state(figures: Json) -> str:
    before = figures["calls_before_state"]
    if before is None:
        return UNKNOWN
    if figures["state_from"] == "call":
        return f"call {before + 1}"
    if before:
        return f"hook@{before}"
    return "hook"


def facts(figures: Json) -> str:
    """What a row of the table has no room for."""
    said = [counted(figures["prompts"], "prompt")]
    if figures["tools"]:
        said.append(some([f"{tool} {uses}" for tool, uses in figures["tools"].items()], 6))
    if figures["compactions"]:
        said.append(counted(figures["compactions"], "compaction"))
    if figures["credits"] is not None:
        said.append(credits(figures["credits"]))
    if figures["subagents"]:
        said.append(_subagents(figures["subagents"]))
    if figures["skipped"]:
        said.append(_skipped(figures["skipped"]))
    return "; ".join(said)


def _subagents(figures: Json) -> str:
    agents = counted(figures["count"], "subagent")
    if figures["share"] is None:
        return agents
    return f"{agents} with {figures['share']:.0%} of the tokens"


def _skipped(lines: dict[str, int]) -> str:
    kinds = ", ".join(f"{count} {in_words(why)}" for why, count in lines.items())
    return f"{counted(sum(lines.values()), 'line')} skipped ({kinds})"


def in_words(kind: str) -> str:
    return kind.replace("_", " ")


def place(finding: Finding, own_path: str) -> str:
    parts = []
    if finding.path != own_path:
        parts.append(os.path.basename(finding.path))
    if finding.row:
        parts.append(f"line {finding.row}")
    if finding.call:
        parts.append(f"call {finding.call}")
    return ", ".join(parts)


def summary(totals: Json) -> str:
    said = [counted(totals["sessions"], "session"), counted(totals["tool_calls"], "tool call")]
    if totals["input_tokens"] is not None:
        said.append(counted(totals["requests"], "request"))
        said.append(f"{tokens(totals['input_tokens'])} tokens in and {tokens(totals['output_tokens'])} out")
    if totals["credits"] is not None:
        said.append(credits(totals["credits"]))
    return f"In all, subagents included: {', '.join(said)}."


def remarks(report: Report) -> list[str]:
    left_out = [f"Left out: {path} is {reason}." for path, reason in report.left_out.items()]
    return left_out + report.known.warnings
