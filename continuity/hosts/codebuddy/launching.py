"""Starting CodeBuddy Code, following it, and learning how it ended."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from continuity.hosts import launching, trouble
from continuity.hosts.progress import Progress
from continuity.hosts.values import Event, Launch, Outcome
from continuity.shell.posix import split
from continuity.structs import Json
from continuity.untrusted import amount, count, mapping, mappings, text, within

if TYPE_CHECKING:
    from continuity.hosts.values import Trouble

_SESSION_VARIABLES = (
    "CODEBUDDY_*SESSION_ID",
    "CODEBUDDY_CONVERSATION_*",
    "CODEBUDDY_CURRENT_MODEL_ID",
    "CODEBUDDY_JOB_*",
    "CODEBUDDY_PARENT_LIVENESS_FD",
    "CODEBUDDY_PROJECT_DIR",
    "CODEBUDDY_ROOT_REQUEST_ID",
    "CODEBUDDY_SERVICE_PROXY_URL",
    "CODEBUDDY_SESSION_KIND",
    "CODEBUDDY_SESSION_LOG",
    "CODEBUDDY_SESSION_NAME",
)
_SIGNS_OF_A_SESSION = ("CODEBUDDY_HOST", "CODEBUDDY_PROJECT_DIR", "CODEBUDDY_SESSION_ID")
# Outside one of its sessions these are another program's.
_ONLY_IN_A_SESSION = (
    "BAGGAGE",
    "CLAUDE_SESSION_ID",
    "CLIENT_INFO_*",
    "CODEBUDDY_FORCE_LITE_WB_BUNDLE",
    "CODEBUDDY_HOST",
    "SERVER__*",
    "TRACEPARENT",
)
# The service's own codes, which come with a status of 429 or 403.
_CODES: dict[int, Trouble] = {
    **dict.fromkeys((*range(6000, 6009), 6023, 14003), "limit"),
    **dict.fromkeys((14001, 14002, 14012, 14013, 14014, 14016, 14017, 14018, 14022, 14023, 14024), "billing"),
    **dict.fromkeys((11140, 11142, 14015), "login"),
}
_ERRORS: dict[str, Trouble] = {
    "exceeded your current quota": "billing",
    "no available credits": "billing",
    "quota exhausted": "billing",
    "credit exhausted": "billing",
    "额度已用尽": "billing",
    "额度用尽": "billing",
    "authentication required": "login",
}
_STATUS = r"^(\d{3}) "


def arguments(launch: Launch) -> list[str]:
    words = list(launch.options)
    if launch.headless:
        words += ["-p", "--output-format", "stream-json"]  # in no other format can an error be told from a reply
    words += launching.allow_options(_exact_commands(launch.allow))
    return words + launching.model_and_mode(launch, "--permission-mode")


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    if any(name in environ for name in _SIGNS_OF_A_SESSION):
        return _SESSION_VARIABLES + _ONLY_IN_A_SESSION
    return _SESSION_VARIABLES


def progress(record: Json, so_far: Progress) -> None:
    """A turn's total includes its subagents, and its input the cached tokens. Dollars are always 0."""
    if record.get("type") == "assistant":
        so_far.replied(record)
    turn = within(record, "_meta", "codebuddy.ai/turnUsage")
    key = text(turn.get("requestId"))
    total = mapping(turn.get("total"))
    usage = mapping(total.get("usage"))
    so_far.count_tokens(key, count(usage.get("input_tokens")) + count(usage.get("output_tokens")))
    credits = amount(total.get("credits"))
    if credits is not None:
        so_far.count_credits(key, credits)


def transcript_progress(path: str, so_far: Progress) -> None:
    """The output has it all."""


def outcome(output: str) -> Outcome:
    result = launching.last_of(launching.records(output), "result")
    if not result:
        return _failed(launching.last_plain_line(output))
    if not result.get("is_error"):
        return Outcome()
    error = text(result.get("subtype"))
    errors = result.get("errors")
    if isinstance(errors, list) and errors:
        error = text(errors[-1])
    details = next(reversed(mappings(result.get("errors_info"))), {})
    return _failed(error, count(details.get("code")))


def failure(event: Event) -> Outcome:
    if not event.error:
        return Outcome()
    return _failed(event.last_message)


def _failed(error: str, code: int = 0) -> Outcome:
    kind = _CODES.get(code) or trouble.by_words(error, _ERRORS)
    if not kind:
        kind = trouble.by_status(trouble.status_in(error, _STATUS))
    return trouble.outcome(error, kind, trouble.reset_time(error))


def how_to_allow(command: str) -> str:
    return launching.allow_setting(command, _exact_commands(command), ".codebuddy")


def _exact_commands(check: str) -> list[str]:
    """One rule must match every command of a line, unquoted; a line with a redirection it matches as a whole."""
    if not launching.exact_commands(check):
        return []
    rules = []
    for line in check.split("\n"):
        commands = split(line).commands
        if not commands:
            continue
        if "<" in line or ">" in line:
            rule = line.strip()
        elif len(commands) == 1 and "=" not in commands[0][0]:  # it would match a rule only without its variables
            rule = " ".join(commands[0])
        else:
            return []
        if not launching.fits_a_rule(rule):
            return []
        rules.append(rule)
    return rules


def sandbox(launch: Launch) -> list[str]:
    return []
