"""Whether another paid session may start, by what means, and with which permissions."""

from __future__ import annotations

from continuity.hosts.values import Traits
from continuity.store.config import Config
from continuity.store.lines import Line
from continuity.store.rows import Run
from continuity.text import counted, quote

MOST_RETRIES = 3
CENT = 0.01


def against_line(line: Line) -> str:
    name = quote(line.name)
    if line.bundle is None:
        return line.error
    if line.status == "blocked":
        return f"the line is blocked and needs you: `continuity answer {name} TEXT`"
    if line.status == "done":
        return f"the line is done; `continuity handoff {name} --status open` opens it again"
    if not line.bundle.next:
        return f"the line has no open step; `continuity done {name}` checks and closes it"
    if line.status != "open":
        return "the bundle says `status: done` but lists open steps; correct one of the two"
    return ""


def against_chain(config: Config, run: Run, idle_hops: int, hops_allowed: int) -> str:
    if idle_hops >= config.automation_max_hops:
        advice = "split the first open step, or mend the check if that is at fault"
        return f"{idle_hops} hops in a row closed no step (automation.max_hops); {advice}"
    if hops_allowed <= 0 and run.most_hops is not None:
        return f"the run has had its {counted(run.most_hops, 'hop')} (--hops)"
    if hops_allowed <= 0:
        return f"{config.automation_max_per_day} hops have started in 24 hours (automation.max_per_day)"
    if run.max_tokens is not None and run.tokens >= run.max_tokens:
        return f"the run has used {run.tokens:,} tokens (--max-tokens)"
    if run.max_cost_usd is not None and run.cost_unknown:
        return "a hop ended without saying what it cost, so --max-cost cannot be kept"
    if run.max_cost_usd is not None and run.cost_usd > run.max_cost_usd - CENT / 2:
        return f"the run has cost ${run.cost_usd:.2f} (--max-cost)"
    return ""


def against_hop(*, steps_changed: bool, tree_changed: bool, gave_up: bool, born_full: bool) -> str:
    if gave_up:
        return "the last hop worked on after its handoff and left no new one; see `continuity state`"
    if born_full:
        return "the last hop was over the handoff point on its first reply; raise guard.handoff_at"
    if not (steps_changed or tree_changed):
        return "the last hop changed neither the open steps nor the tree"
    return ""


def launcher(configured: str, host: Traits, *, attended: bool, in_tmux: bool, chosen: bool, may_edit: bool) -> str:
    """Nothing invisible starts after an attended session unless its user chose that."""
    if host.scheduler_tool and configured != "manual":
        return host.name
    if configured != "auto":
        return configured
    if attended and in_tmux:
        return "tmux"
    if chosen or (may_edit and not attended):
        return "headless"
    return "manual"


def backoff(config: Config, retries: int) -> float:
    return config.automation_backoff * float(3**retries)
