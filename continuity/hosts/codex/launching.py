"""Starting Codex CLI, and learning how it ended."""

from __future__ import annotations

from collections.abc import Mapping

from continuity.hosts import launching
from continuity.hosts.values import Event, Launch, Outcome
from continuity.untrusted import text, within

_SESSION_VARIABLES = (
    "CODEX_CI",
    "CODEX_SANDBOX*",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
)


def arguments(launch: Launch) -> list[str]:
    words = []
    if launch.headless:
        words += ["exec", "--json", "--skip-git-repo-check"]
    return words + launching.model_and_mode(launch, "--sandbox")


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    return _SESSION_VARIABLES


def outcome(output: str) -> Outcome:
    stream = launching.records(output)
    if stream:
        failed = launching.last_of(stream, "turn.failed")
        error = text(within(failed, "error").get("message"))
    else:
        error = launching.last_plain_line(output)
    return launching.failed(error, launching.says_limit(error))


def failure(event: Event) -> Outcome:
    """No hook tells of an error: an abort is the user's interrupt."""
    return Outcome()


def how_to_allow(command: str) -> str:
    return (
        "the workspace-write sandbox runs it, but keeps .git read-only and the network off; to widen that, set "
        "`hosts: {codex: {args: [--sandbox, workspace-write, --add-dir, <folder>]}}` in your own config.yaml"
    )
