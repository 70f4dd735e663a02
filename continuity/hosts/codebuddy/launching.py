"""Starting CodeBuddy Code, and learning how it ended."""

from __future__ import annotations

from collections.abc import Mapping

from continuity.hosts import launching
from continuity.hosts.claude.launching import allow_rules
from continuity.hosts.values import Event, Launch, Outcome
from continuity.shell.posix import spellings, split
from continuity.untrusted import text

_SESSION_VARIABLES = (
    "CODEBUDDY_*SESSION_ID",
    "CODEBUDDY_CONVERSATION_*",
    "CODEBUDDY_CURRENT_MODEL_ID",
    "CODEBUDDY_PROJECT_DIR",
    "CODEBUDDY_ROOT_REQUEST_ID",
    "CODEBUDDY_SERVICE_PROXY_URL",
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


def arguments(launch: Launch) -> list[str]:
    words = []
    if launch.headless:
        words += ["-p", "--output-format", "stream-json"]  # in no other format can an error be told from a reply
    return words + launching.model_and_mode(launch, "--permission-mode")


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    if any(name in environ for name in _SIGNS_OF_A_SESSION):
        return _SESSION_VARIABLES + _ONLY_IN_A_SESSION
    return _SESSION_VARIABLES


def outcome(output: str) -> Outcome:
    result = launching.last_of(launching.records(output), "result")
    if not result:
        return _failed(launching.last_plain_line(output))
    if not result.get("is_error"):
        return Outcome()
    errors = result.get("errors")
    if isinstance(errors, list) and errors:
        return _failed(text(errors[-1]))
    return _failed(text(result.get("subtype")))


def failure(event: Event) -> Outcome:
    if not event.error:
        return Outcome()
    return _failed(event.last_message)


def _failed(error: str) -> Outcome:
    """A provider's error starts with its status."""
    status = error.partition(" ")[0]
    return launching.failed(error, limited=status in map(str, launching.LIMIT_STATUSES))


def how_to_allow(command: str) -> str:
    """One rule must match every command of a line, unquoted; a line with a redirection it matches as a whole."""
    if "<" in command or ">" in command:
        return allow_rules([command], ".codebuddy")
    if len(split(command).commands) > 1:
        return launching.use_a_script("list or pipeline")
    unquoted = []
    for spelling in spellings(command):
        unquoted += [" ".join(words) for words in split(spelling).commands]
    return allow_rules(unquoted, ".codebuddy")
