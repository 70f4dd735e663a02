"""CodeBuddy Code, whose engine is also WorkBuddy's."""

from __future__ import annotations

import os

from continuity.hosts import claude, claude_dialect
from continuity.hosts.values import Call, Event, Launch, Outcome, Result, Traits, Usage
from continuity.structs import Json
from continuity.untrusted import count, mapping, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

TRAITS = Traits(
    name="codebuddy",
    title="CodeBuddy Code",
    command="codebuddy",
    session_variable="CODEBUDDY_SESSION_ID",
    usage_marks=(b'"rawUsage"', b'"isCompacted"'),
    edit_modes=("acceptEdits", "bypassPermissions"),
)

EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PreCompact": "compacting",
    "Stop": "stop",
    "SessionEnd": "end",
}
_EMPTY = ("No files found", "No matches found")


def read_event(payload: Json) -> Event | None:
    host = "workbuddy" if payload.get("client") == "WorkBuddy" else TRAITS.name
    event = claude_dialect.base_event(host, EVENTS, payload)
    # A deferred tool fires once in this wrapper and once under its own name. Denying the wrapper ends the whole run.
    if event is None or payload.get("tool_name") == "DeferExecuteTool":
        return None
    if event.kind == "stop" and payload.get("stop_reason", "completed") != "completed":
        event.kind = "abort"  # a block would be discarded
    event.person = event.person and not payload.get("is_internal_continuation")
    if event.kind in ("before", "after"):
        tool, arguments = text(payload.get("tool_name")), mapping(payload.get("tool_input"))
        event.calls = (call(tool, arguments, text(payload.get("call_id") or payload.get("tool_use_id")), event.cwd),)
        thrown = {"is_error": True, "error": payload.get("error")} if "error" in payload else None
        event.results = (result(thrown or payload.get("tool_response")),)
    return event


def call(tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    if tool == "DeferExecuteTool":  # as transcripts have it
        tool, arguments = text(arguments.get("toolName")), mapping(arguments.get("params"))
    return claude.call(tool, arguments, call_id, cwd)


def result(response: object) -> Result:
    fields = mapping(response)
    output = (
        text(fields["stdout"]) + text(fields.get("stderr")) if "stdout" in fields else claude_dialect.flatten(response)
    )
    empty = output.strip() in ("", "[]") or output.startswith(_EMPTY)
    return Result(text=output, failed=bool(fields.get("is_error")), empty=empty)


write_reply = claude_dialect.write_reply


def usage(record: Json) -> Usage | None:
    data = mapping(record.get("providerData"))
    if data.get("isCompacted"):
        return Usage(size=None)
    figures = mapping(data.get("rawUsage"))
    size = count(figures.get("prompt_tokens")) + count(figures.get("completion_tokens"))
    return Usage(size=size, model=text(data.get("model"))) if size else None


def compacts_at(window: int | None, model: str) -> int | None:
    """The host reports no window, so this is `guard.window`. The share is product configuration, 92% at most."""
    return window * 92 // 100 if window else None


def interrupted_at(path: str) -> float:
    return 0


def autonomy(event: Event) -> tuple[bool, str]:
    return True, event.mode


def arguments(launch: Launch) -> list[str]:
    # Its JSON output repeats the whole conversation and is empty on errors; text has the error's message.
    headless = ["-p"] if launch.headless else []
    return [
        *headless,
        *claude_dialect.option("--model", launch.model),
        *claude_dialect.option("--permission-mode", launch.mode),
    ]


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    own = ("*SESSION_ID", "CONVERSATION_*", "ROOT_REQUEST_ID", "SERVICE_PROXY_URL", "PROJECT_DIR", "CURRENT_MODEL_ID")
    desktop = ("SERVER__*", "CLIENT_INFO_*", "CODEBUDDY_HOST", "CODEBUDDY_FORCE_LITE_WB_BUNDLE")
    inside = any(name in environ for name in ("CODEBUDDY_SESSION_ID", "CODEBUDDY_PROJECT_DIR", "CODEBUDDY_HOST"))
    other = (*desktop, "CLAUDE_SESSION_ID", "TRACEPARENT", "BAGGAGE") if inside else ()
    return (*other, *(f"CODEBUDDY_{name}" for name in own))


def outcome(output: str) -> Outcome:
    error = claude_dialect.last_line(output)
    return Outcome(error=error, limited=claude_dialect.is_limit(error))


def how_to_allow(command: str) -> str:
    """One rule must match every command of a line, unquoted; a line with a redirection it matches as a whole."""
    from continuity.shell.posix import spellings, split

    if "<" in command or ">" in command:
        return claude.allow_rules([command], ".codebuddy")
    if len(split(command).commands) > 1:
        return claude_dialect.use_a_script("list or pipeline")
    unquoted = (" ".join(words) for each in spellings(command) for words in split(each).commands)
    return claude.allow_rules(list(unquoted), ".codebuddy")


def user_folder() -> str:
    return os.environ.get("CODEBUDDY_CONFIG_DIR") or os.path.expanduser("~/.codebuddy")


def memory_files(root: str, tree: str) -> list[str]:
    from continuity.hosts.folders import files_in

    found = files_in(tree, "CODEBUDDY.md", "CODEBUDDY.local.md", ".codebuddy/CODEBUDDY.md", ".codebuddy/rules/**/*.md")
    return found + files_in(user_folder(), "CODEBUDDY.md", "rules/**/*.md", "memories/global/*.md")
