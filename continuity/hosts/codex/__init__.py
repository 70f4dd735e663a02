"""Codex CLI."""

from __future__ import annotations

import os

from continuity.hosts import claude_dialect, transcript
from continuity.hosts.values import Call, Event, Launch, Outcome, Result, Traits, Usage
from continuity.shell.classify import shell_call
from continuity.structs import Json
from continuity.untrusted import count, mapping, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

TRAITS = Traits(
    name="codex",
    title="Codex",
    command="codex",
    session_variable="CODEX_SESSION_ID",
    usage_marks=(b'"token_count"', b'"token_usage_record"', b'"compacted"'),
    edit_modes=("workspace-write", "danger-full-access"),
    confined=True,
)

EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PreCompact": "compacting",
    "Stop": "stop",
    "Interrupt": "abort",
    "SubagentStart": "agent_start",
    "SubagentStop": "agent_stop",
    "SessionEnd": "end",
}
_TOOLS = {"update_plan": "look", "view_image": "look", "wait": "wait", "wait_agent": "wait", "write_stdin": "wait"}
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def read_event(payload: Json) -> Event | None:
    event = claude_dialect.base_event(TRAITS.name, EVENTS, payload)
    if event and event.kind in ("before", "after"):
        tool, arguments = text(payload.get("tool_name")), mapping(payload.get("tool_input"))
        event.calls = (call(tool, arguments, text(payload.get("tool_use_id")), event.cwd),)
        # There is no exit code, so no command is known to have failed.
        output = claude_dialect.flatten(payload.get("tool_response"))
        event.results = (Result(text=output, empty=not output.strip()),)
    return event


def call(tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    command = text(arguments.get("command"))
    if tool == "Bash":
        return shell_call(call_id, tool, arguments, command, cwd, reads_files=True)
    if tool != "apply_patch":
        return claude_dialect.tool_call(_TOOLS, tool, arguments, call_id, cwd)
    headers = (row.strip() for row in command.split("\n") if row.lstrip().startswith(_PATCH_HEADERS))
    paths = tuple(claude_dialect.absolute(header.partition(": ")[2], cwd) for header in headers)
    return Call(id=call_id, tool=tool, arguments=arguments, kind="edit", writes=True, paths=paths, only_paths=True)


write_reply = claude_dialect.write_reply


def usage(record: Json) -> Usage | None:
    payload = mapping(record.get("payload"))
    if record.get("type") == "compacted":
        return Usage(size=None)
    # At tool hooks `token_count` lags a reply behind `token_usage_record`; older versions have only the first.
    if record.get("type") == "token_usage_record":
        figures = mapping(payload.get("usage"))
    else:
        figures = mapping(mapping(payload.get("info")).get("last_token_usage"))
    if not count(figures.get("input_tokens")):  # after a compaction: an estimate, not a reply
        return None
    return Usage(size=count(figures.get("total_tokens")), window=_window(payload), model=text(payload.get("model")))


def _window(payload: Json) -> int | None:
    """The host records 95% of the model's window."""
    return count(mapping(payload.get("info")).get("model_context_window")) * 100 // 95 or None


def compacts_at(window: int | None, model: str) -> int | None:
    return window * 9 // 10 if window else None


def interrupted_at(path: str) -> float:
    return 0


def autonomy(event: Event) -> tuple[bool, str]:
    """The payload's `permission_mode` says nothing of the sandbox, so both answers come from the transcript."""
    meta = next(transcript.forward(event.transcript, (b'"session_meta"',)), {})
    turns = (record for _, record in transcript.backward(event.transcript, (b'"turn_context"',)))
    turn = next((mapping(record.get("payload")) for record in turns if record.get("type") == "turn_context"), {})
    attended = mapping(meta.get("payload")).get("originator") != "codex_exec"
    return attended, text(mapping(turn.get("sandbox_policy")).get("type"))


def arguments(launch: Launch) -> list[str]:
    headless = ["exec", "--json", "--skip-git-repo-check"] if launch.headless else []
    return [
        *headless,
        *claude_dialect.option("--model", launch.model),
        *claude_dialect.option("--sandbox", launch.mode),
    ]


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    return ("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX*")


def outcome(output: str) -> Outcome:
    records = claude_dialect.json_lines(output)
    failures = [mapping(record.get("error")) for record in records if record.get("type") == "turn.failed"]
    error = text(failures[-1].get("message")) if failures else "" if records else claude_dialect.last_line(output)
    return Outcome(error=error[:300], limited=claude_dialect.is_limit(error))


def how_to_allow(command: str) -> str:
    return (
        "the workspace-write sandbox runs it, but keeps .git read-only and the network off; to widen that, set "
        "`hosts: {codex: {args: [--sandbox, workspace-write, --add-dir, <folder>]}}` in your own config.yaml"
    )


def user_folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def memory_files(root: str, tree: str) -> list[str]:
    from continuity.hosts.folders import files_in

    names = ("AGENTS.md", "AGENTS.override.md")
    return files_in(tree, *names) + files_in(user_folder(), *names, "memories/*.md")
