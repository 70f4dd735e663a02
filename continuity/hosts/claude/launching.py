"""Starting Claude Code, and learning how it ended."""

from __future__ import annotations

import json
from collections.abc import Mapping

from continuity.hosts import launching
from continuity.hosts.values import Event, Launch, Outcome
from continuity.shell.posix import spellings
from continuity.structs import Json
from continuity.untrusted import mappings, text, within

_SESSION_VARIABLES = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_*",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_*",
    "CLAUDE_CODE_PERSONS_*",
    "CLAUDE_CODE_SESSION_*",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_*",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_*",
    "CLAUDE_PROJECT_DIR",
)


def arguments(launch: Launch) -> list[str]:
    words = []
    if launch.headless:
        words += ["-p", "--output-format", "json"]
    return words + launching.model_and_mode(launch, "--permission-mode")


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    return _SESSION_VARIABLES


def outcome(output: str) -> Outcome:
    result = launching.last_of(launching.records(output), "result")
    if not result:
        return launching.failed(launching.last_plain_line(output), limited=False)
    error = ""
    if result.get("is_error"):
        error = text(result.get("result")) or text(result.get("terminal_reason"))
    limited = result.get("api_error_status") in launching.LIMIT_STATUSES or launching.says_limit(error)
    found = launching.failed(error, limited)
    found.denied = _denied(result)
    return found


def _denied(result: Json) -> tuple[str, ...]:
    denied = []
    for denial in mappings(result.get("permission_denials")):
        command = text(within(denial, "tool_input").get("command"))
        denied.append(command or text(denial.get("tool_name")))
    return tuple(dict.fromkeys(denied))


def failure(event: Event) -> Outcome:
    if not event.error:
        return Outcome()
    limited = event.error == "rate_limit" or launching.says_limit(event.last_message)
    return launching.failed(event.last_message, limited)


def how_to_allow(command: str) -> str:
    """Each command of a list or a pipeline needs a rule of its own."""
    return allow_rules(spellings(command), ".claude")


def allow_rules(commands: list[str], folder: str) -> str:
    rules = ["Edit", "Write"]
    for command in commands or ["<check command>"]:
        rules.append(f"Bash({command})")
    listed = json.dumps(rules, ensure_ascii=False)
    return f'add {listed} to "permissions.allow" in {folder}/settings.local.json'
