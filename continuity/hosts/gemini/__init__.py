"""Gemini CLI."""

from __future__ import annotations

import json
import os

from continuity.hosts import claude_dialect
from continuity.hosts.values import Call, Event, Launch, Outcome, Result, Traits, Usage
from continuity.structs import Json
from continuity.untrusted import count, mapping, mappings, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

TRAITS = Traits(
    name="gemini",
    title="Gemini CLI",
    command="gemini",
    usage_marks=(b'"tokens"', b"<state_snapshot>"),
    edit_modes=("auto_edit", "yolo"),
    announces_compaction=False,  # PreCompress fires before every request
    marks_subagents=False,
)

EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
_TOOLS = {
    **dict.fromkeys(("replace", "write_file"), "edit"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content"), "search"),
    **dict.fromkeys(("google_web_search", "list_directory", "read_many_files", "web_fetch", "write_todos"), "look"),
    **dict.fromkeys(("list_background_processes", "read_background_output"), "wait"),
    "invoke_agent": "agent",
    "read_file": "read",
    "run_shell_command": "shell",
}
_NOISE = ("Process Group PGID:", "<untrusted_context>", "</untrusted_context>")
_EMPTY = ("Output: (empty)", "No matches found", "No files found")
_WINDOW = 1_048_576


def read_event(payload: Json) -> Event | None:
    event = claude_dialect.base_event(TRAITS.name, EVENTS, payload)
    if event is None:
        return None
    event.prompt = typed_prompt(event.prompt)
    event.person = claude_dialect.is_person(event.prompt)
    event.last_message = text(payload.get("prompt_response"))
    if event.kind in ("before", "after"):
        response = mapping(payload.get("tool_response"))
        event.calls = (call(text(payload.get("tool_name")), mapping(payload.get("tool_input")), "", event.cwd),)
        event.results = (result(claude_dialect.flatten(response.get("llmContent")), bool(response.get("error"))),)
    return event


def typed_prompt(prompt: str) -> str:
    """The prompt without the hook context that the host puts before it."""
    while prompt.startswith("<hook_context>"):
        prompt = prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def call(tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    folder = text(arguments.get("dir_path")) if tool == "run_shell_command" else ""
    return claude_dialect.tool_call(_TOOLS, tool, arguments, call_id, claude_dialect.absolute(folder, cwd))


def result(output: str, error: bool) -> Result:
    rows = [row for row in output.split("\n") if not row.startswith(_NOISE)] or [""]
    empty = rows[0].startswith(_EMPTY)
    return Result(text="\n".join(rows), failed=error or rows[-1].startswith("Exit Code: "), empty=empty)


write_reply = claude_dialect.write_reply


def usage(record: Json) -> Usage | None:
    for message in reversed(messages(record)):
        if is_summary(message):
            return Usage(size=None)
        if message.get("type") == "gemini" and (size := count(mapping(message.get("tokens")).get("total"))):
            return Usage(size=size, model=text(message.get("model")))
    return None


def messages(record: Json) -> list[Json]:
    """A line is one message, or sets the whole list; an older file is one object with the list."""
    return mappings(mapping(record.get("$set")).get("messages") or record.get("messages")) or [record]


def is_summary(message: Json) -> bool:
    content = message.get("content")
    parts = [content] if isinstance(content, str) else [text(part.get("text")) for part in mappings(content)]
    return message.get("type") == "user" and any("<state_snapshot>" in part for part in parts)


def compacts_at(window: int | None, model: str) -> int | None:
    window = window or (_WINDOW if model.startswith("gemini") else None)
    return window // 2 if window else None


def interrupted_at(path: str) -> float:
    return 0


def autonomy(event: Event) -> tuple[bool, str]:
    """The host tells hooks neither."""
    return True, ""


def arguments(launch: Launch) -> list[str]:
    headless = ["--output-format", "json"] if launch.headless else []
    return [
        *headless,
        *claude_dialect.option("--model", launch.model),
        *claude_dialect.option("--approval-mode", launch.mode),
    ]


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    own = ("SESSION_ID", "PROJECT_DIR", "CWD", "PLANS_DIR", "CLI", "CLI_IN_SHELL", "CLI_NO_RELAUNCH")
    # The host's shell blanks some git settings; anywhere else these are the user's own.
    injected = ("GIT_CONFIG_*",) if "GEMINI_CLI_IN_SHELL" in environ else ()
    return (*injected, *(f"GEMINI_{name}" for name in own))


def outcome(output: str) -> Outcome:
    """The report is one indented object, after any warnings."""
    try:
        report = mapping(json.JSONDecoder().raw_decode(output[output.rfind("\n{\n") + 1 :])[0])
    except ValueError:
        report = {"error": {"message": claude_dialect.last_line(output)}}
    error = text(mapping(report.get("error")).get("message")) or claude_dialect.flatten(report.get("warnings"))
    return Outcome(error=error[:300], limited=claude_dialect.is_limit(error))


def how_to_allow(command: str) -> str:
    """A rule allows whatever starts with it, so it is as long as can be: the host splits its option at commas."""
    from continuity.shell.posix import spellings

    if any(sign in command for sign in ("<", ">", "$(", "`")):
        return claude_dialect.use_a_script("redirection or substitution")
    starts = dict.fromkeys(each.split(",")[0].rsplit(" ", 1)[0] if "," in each else each for each in spellings(command))
    rules = (f"--allowed-tools=run_shell_command({start})" for start in starts or ["<check command>"])
    arguments = ["--approval-mode=auto_edit", *rules]
    return f"set `hosts: {{gemini: {{args: {json.dumps(arguments, ensure_ascii=False)}}}}}` in your own config.yaml"


def user_folder() -> str:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return os.path.join(home, ".gemini")


def memory_files(root: str, tree: str) -> list[str]:
    from continuity.hosts.folders import files_in

    return files_in(tree, "GEMINI.md") + files_in(user_folder(), "GEMINI.md")
