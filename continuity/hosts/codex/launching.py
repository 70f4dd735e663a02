"""Starting Codex CLI, following it, and learning how it ended."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from continuity.hosts import launching, transcript, trouble
from continuity.hosts.codex.options import OPTIONS, PERMISSIONS, overrides
from continuity.hosts.progress import Progress
from continuity.hosts.values import Event, Launch, Outcome
from continuity.shell.posix import split
from continuity.structs import Json
from continuity.untrusted import count, mapping, mappings, text, within

if TYPE_CHECKING:
    from continuity.hosts.values import Trouble

_SESSION_VARIABLES = (
    "CODEX_CI",
    "CODEX_SANDBOX*",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
)
# The host words its errors itself, and gives no field for their kind.
_ERRORS: dict[str, Trouble] = {
    "hit your usage limit": "limit",
    "quota exceeded": "billing",
    "out of credits": "billing",
    "hit your spend cap": "billing",
    "upgrade to plus": "billing",
    "missing environment variable": "login",
    "access token could not be refreshed": "login",
    "is at capacity": "overload",
    "experiencing high demand": "overload",
    "stream disconnected": "overload",
}
_STATUS = r"(?:unexpected status|last status:) (\d{3})"
_SANDBOXES = ("read-only", "workspace-write")
_SHAPING_THE_SANDBOX = ("--config", "--disable", "--enable", "--profile")


def arguments(launch: Launch) -> list[str]:
    """The check needs no permission: the sandbox runs any command."""
    words = ["--no-daemon"]  # in the shared daemon a turn would outlive its process
    if launch.headless:
        words = ["exec", "--json", "--skip-git-repo-check"]
    words += launch.options
    if _has_permission_profile(launch):  # which any `--sandbox` would replace
        return words + launching.option("--model", launch.model)
    return words + launching.model_and_mode(launch, "--sandbox")


def _has_permission_profile(launch: Launch) -> bool:
    return PERMISSIONS in overrides(OPTIONS.read(launch.options).options)


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    return _SESSION_VARIABLES


def progress(record: Json, so_far: Progress) -> None:
    item = mapping(record.get("item"))
    kind = item.get("type")
    if record.get("type") == "turn.completed":
        so_far.total_tokens(_tokens(mapping(record.get("usage"))))
    elif kind == "agent_message":
        so_far.said(text(item.get("text")))
    elif kind == "command_execution":
        so_far.said(f"Bash {_without_its_shell(text(item.get('command')))}")
    elif kind == "file_change":
        paths = [text(change.get("path")) for change in mappings(item.get("changes"))]
        so_far.said(f"apply_patch {' '.join(paths)}")
    elif kind == "mcp_tool_call":
        so_far.called(text(item.get("tool")), mapping(item.get("arguments")))


def _without_its_shell(command: str) -> str:
    match split(command).commands:
        case [(_, "-lc" | "-c", script)]:
            return script
    return command


def transcript_progress(path: str, so_far: Progress) -> None:
    """Each record has the thread's total, so the newest is enough. Subagents have threads of their own."""
    marks = (b'"thread_token_usage"', b'"total_token_usage"')
    for end, record in transcript.backward(path, marks, so_far.scanned):
        total = within(record, "payload", "thread_token_usage") or within(
            record, "payload", "info", "total_token_usage"
        )
        if total:
            so_far.total_tokens(_tokens(total))
            so_far.scanned = end
            return


def _tokens(usage: Json) -> int:
    return count(usage.get("input_tokens")) + count(usage.get("output_tokens"))


def outcome(output: str) -> Outcome:
    stream = launching.records(output)
    if stream:
        failed = launching.last_of(stream, "turn.failed")
        error = text(within(failed, "error").get("message"))
    else:
        error = launching.last_plain_line(output)
    kind = trouble.by_words(error, _ERRORS) or trouble.by_status(trouble.status_in(error, _STATUS))
    return trouble.outcome(error, kind, trouble.reset_time(error))


def failure(event: Event) -> Outcome:
    """No hook tells of an error: an abort is the user's interrupt."""
    return Outcome()


def how_to_allow(command: str) -> str:
    return (
        "the workspace-write sandbox runs it, but keeps .git read-only and the network off; to widen that, set "
        "`hosts: {codex: {args: [--add-dir, <folder>]}}` in your own config.yaml"
    )


def sandbox(launch: Launch) -> list[str]:
    """A mode that is not known is taken for the mildest in which a session can work."""
    options = OPTIONS.read(launch.options).options
    words = [option.word for option in options if option.rule.flag in _SHAPING_THE_SANDBOX]
    mode = launch.mode or "workspace-write"
    if mode not in _SANDBOXES:
        return []
    # Unlike the `:workspace` profile, this keeps to the user's settings for that sandbox, as the session did.
    if not _has_permission_profile(launch):
        words.append(f"--config=sandbox_mode={mode}")
    return ["sandbox", *words, "--"]
