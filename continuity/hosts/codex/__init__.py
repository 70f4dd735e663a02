"""Codex CLI, as its hooks see it."""

from __future__ import annotations

import os

from continuity.hosts import claude_dialect, transcript
from continuity.hosts.values import Call, Event, Result, StatusInput, Traits, Usage
from continuity.structs import Json
from continuity.system import OWN_DIALECT
from continuity.untrusted import count, flatten, mapping, text, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from continuity.hosts.values import EventKind, ToolKind

TRAITS = Traits(
    name="codex",
    title="Codex",
    command="codex",
    session_variable="CODEX_SESSION_ID",
    edit_modes=("workspace-write", "danger-full-access"),
    measures=("tokens",),
    slash="$",
    server_words=("app-server",),
    not_fresh=("exec", "resume", "fork", "--cloud", "--remote", "-C", "--cd", "--worktree"),
    confined=True,
)

EVENTS: dict[str, EventKind] = {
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
_TOOLS: dict[str, ToolKind] = {
    "update_plan": "look",
    "view_image": "look",
    "wait": "wait",
    "wait_agent": "wait",
    "write_stdin": "wait",
}
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_USAGE_MARKS = (b'"token_count"', b'"token_usage_record"', b'"compacted"')

write_reply = claude_dialect.write_reply


def read_event(payload: Json) -> Event | None:
    event = claude_dialect.base_event(TRAITS.name, EVENTS, payload)
    if event and event.kind == "start" and not event.origin:  # only its process tells /new from a first session
        event.origin = "clear"
    if event is None or event.kind not in ("before", "after"):
        return event
    tool = text(payload.get("tool_name"))
    arguments = mapping(payload.get("tool_input"))
    event.calls = (call(tool, arguments, text(payload.get("tool_use_id")), event.cwd),)
    # There is no exit code, so no command is known to have failed.
    output = flatten(payload.get("tool_response"))
    event.results = (Result(text=output, empty=not output.strip()),)
    return event


def read_status(payload: Json) -> StatusInput | None:
    return None


def call(tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    if tool == "Bash":
        return claude_dialect.shell_call(tool, arguments, call_id, cwd, reads_files=True, dialect=OWN_DIALECT)
    if tool != "apply_patch":
        return claude_dialect.tool_call(_TOOLS, tool, arguments, call_id, cwd)
    return Call(
        id=call_id,
        tool=tool,
        arguments=arguments,
        kind="edit",
        writes=True,
        paths=_patched(text(arguments.get("command")), cwd),
        only_paths=True,
    )


def _patched(patch: str, cwd: str) -> tuple[str, ...]:
    paths = []
    for row in patch.split("\n"):
        if row.lstrip().startswith(_PATCH_HEADERS):
            path = row.strip().partition(": ")[2]
            paths.append(claude_dialect.absolute(path, cwd))
    return tuple(paths)


def readings(path: str, floor: int = 0) -> Iterator[Usage]:
    """In mid-turn the newest record has no window, so that reading is given the latest one, however far back."""
    older = transcript.readings(path, _USAGE_MARKS, usage, floor)
    newest = next(older, None)
    if newest is None:
        return
    if newest.size is not None and not newest.window:
        newest.window = _latest_window(path)
    yield newest
    yield from older


def first_reading(path: str) -> Usage | None:
    return transcript.first_reading(path, _USAGE_MARKS, usage)


def usage(record: Json) -> Usage | None:
    kind = record.get("type")
    if kind == "compacted":
        return Usage(size=None)
    payload = mapping(record.get("payload"))
    info = mapping(payload.get("info"))
    # At tool hooks `token_count` lags a reply behind `token_usage_record`; older versions have only the first.
    if kind == "token_usage_record":
        figures = mapping(payload.get("usage"))
    else:
        figures = mapping(info.get("last_token_usage"))
    size = count(figures.get("total_tokens"))
    if not count(figures.get("input_tokens")):
        if not figures or size > count(figures.get("output_tokens")):  # after a compaction: an estimate, not a reply
            return None
        size = 0
    return Usage(
        size=size,
        window=_window(info),
        model=text(payload.get("model")),
    )


def _latest_window(path: str) -> int | None:
    """A turn's start records it, and so does each `token_count`."""
    for _, record in transcript.backward(path, (b'"model_context_window"',)):
        if record.get("type") == "event_msg":
            payload = mapping(record.get("payload"))
            return _window(payload) or _window(mapping(payload.get("info")))
    return None


def _window(fields: Json) -> int | None:
    """The host records 95% of the model's window."""
    recorded = count(fields.get("model_context_window"))
    return recorded * 100 // 95 or None


def interrupted_at(path: str) -> float:
    return 0


def forked_from(event: Event) -> str | None:
    return text(_meta(event).get("forked_from_id"))


def _meta(event: Event) -> Json:
    record = next(transcript.forward(event.transcript, (b'"session_meta"',)), {})
    return within(record, "payload")


def autonomy(event: Event) -> tuple[bool, str]:
    """The payload's `permission_mode` says nothing of the sandbox, so both answers come from the transcript."""
    attended = _meta(event).get("originator") != "codex_exec"
    return attended, text(within(latest_turn(event.transcript), "sandbox_policy").get("type"))


def latest_turn(path: str) -> Json:
    """The settings that it ran with."""
    for _, record in transcript.backward(path, (b'"turn_context"',)):
        if record.get("type") == "turn_context":
            return within(record, "payload")
    return {}


def user_folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def memory_files(root: str, tree: str) -> list[str]:
    from continuity.hosts.folders import files_in

    names = ("AGENTS.md", "AGENTS.override.md")
    return files_in(tree, *names) + files_in(user_folder(), *names, "memories/*.md")
