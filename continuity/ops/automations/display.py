"""An automation in a few words, and what to type next."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.durations import show_duration
from continuity.ops.automations import status
from continuity.ops.automations.lifecycle import ACTIVE, WAITING
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store.config import Config
from continuity.store.rows import Automation, Run
from continuity.structs import Json
from continuity.text import counted, quote

_JSON_KEYS = ("id", "line", "status", "reason", "host", "launcher", "until_done", "session", "previous", "successor")


def headline(automation: Automation) -> str:
    now = time.time()
    text: str = automation.status
    if automation.status == "pending" and automation.waits_for_reset and automation.due > now:
        text += f", waits for the usage limit to end at {time.strftime('%H:%M on %a', time.localtime(automation.due))}"
    elif automation.status in WAITING and automation.due > now:
        text += f", starts in {show_duration(automation.due - now)}"
    elif automation.status == "running":
        text += f" for {show_duration(now - automation.started)}"
    if automation.reason:
        text += f": {automation.reason}"
    return text


def as_json(automation: Automation) -> Json:
    return {key: getattr(automation, key) for key in _JSON_KEYS}


def redacted(project: Project, found: list[Automation], redactor: Redactor | None = None) -> list[Automation]:
    """As they stand and fit to show: a reason may quote a hop's words, and steps are a bundle's."""
    redactor = redactor or Redactor(project)
    shown = []
    for automation in found:
        copy = Automation(**vars(status.as_it_stands(project, automation)))
        copy.reason = redactor.text(copy.line, copy.reason)
        copy.closed_steps = tuple(redactor.text(copy.line, step) for step in copy.closed_steps)
        copy.dropped_steps = tuple(redactor.text(copy.line, step) for step in copy.dropped_steps)
        copy.reopened_steps = tuple(redactor.text("", step) for step in copy.reopened_steps)
        shown.append(copy)
    return shown


def start_command(project: Project, automation: Automation) -> str:
    """What a person types to start the session that we did not."""
    if not hosts.load(automation.host).TRAITS.command:
        return f"continuity gen-prompt {quote(automation.line)}"
    words = ["continuity", "start", automation.line]
    last = project.db.sessions.latest_on(automation.line)
    if last is None or last.host != automation.host:
        words += ["--host", automation.host]
    if automation.arguments:
        words += ["--", *automation.arguments]
    return " ".join(map(quote, words))


def next_command(project: Project, automation: Automation) -> str:
    if automation.status in ACTIVE:
        return f"continuity auto cancel {automation.id}"
    if automation.successor:
        return f"continuity auto show {automation.successor}"
    if status.can_resume(automation):
        return "continuity auto resume"
    if automation.status == "manual" and status.needs_attention(automation):
        return start_command(project, automation)
    return f"continuity state --line {quote(automation.line)}"


def limits(config: Config, run: Run | None = None) -> str:
    hops = f"{counted(config.automation_max_per_day, 'hop')} a day"
    if run and run.most_hops is not None:
        hops = f"{counted(run.most_hops, 'hop')} in all"
    parts = [
        f"{show_duration(config.automation_timeout)} and {counted(config.prompt_budget, 'tool call')} a hop "
        "(unless its bundle sets a budget)",
        f"{counted(config.automation_max_hops, 'hop')} in a row that close no step",
        hops,
    ]
    if run and run.max_cost_usd is not None:
        parts.append(f"${run.max_cost_usd:.2f} in all")
    if run and run.max_tokens is not None:
        parts.append(f"{run.max_tokens:,} tokens in all")
    return f"Limits: {', '.join(parts)}."
