"""Claude Code."""

from __future__ import annotations

import json
import os

from continuity.hosts import claude_dialect, transcript
from continuity.hosts.values import Call, Event, Launch, Outcome, Result, Traits, Usage
from continuity.structs import Json
from continuity.untrusted import count, mapping, mappings, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

TRAITS = Traits(
    name="claude",
    title="Claude Code",
    command="claude",
    session_variable="CLAUDE_CODE_SESSION_ID",
    usage_marks=(b'"input_tokens"', b'"compact_boundary"'),
    edit_modes=("acceptEdits", "auto", "bypassPermissions"),
    flushes_late=True,
    reports_denials=True,
    reports_batches=True,
)

EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolBatch": "after",
    "PreCompact": "compacting",
    "Stop": "stop",
    "StopFailure": "abort",
    "SessionEnd": "end",
}
TOOLS = {
    **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit", "Write"), "edit"),
    **dict.fromkeys(("Glob", "Grep"), "search"),
    **dict.fromkeys(("LS", "TaskCreate", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch"), "look"),
    **dict.fromkeys(("BashOutput", "Monitor", "Sleep", "TaskGet", "TaskList", "TaskOutput"), "wait"),
    **dict.fromkeys(("Agent", "Task"), "agent"),
    **dict.fromkeys(("Bash", "PowerShell"), "shell"),
    "Read": "read",
}
_EMPTY = ("", "(Bash completed with no output)", "No files found", "No matches found")
_DENIED = (
    "PreToolUse:",
    "The user doesn't want",
    "Claude requested permissions",
    "Permission to use",
    "Permission for",
    "Auto mode is unavailable",
    "This command changes directory before",
)
# These denials start with the command or the path.
_DENIED_WITHIN = (
    "requires approval",
    "require approval",
    "' needs approval.",
    "' was blocked. For security",
    "can't be checked before it runs",
    " while in plan mode.",
)
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
# The host compacts this far short of its compaction window, which by default is no larger than this.
_RESERVE, _DEFAULT_WINDOW = 33_000, 400_000
_LONGEST_NAME = 200


def read_event(payload: Json) -> Event | None:
    event = claude_dialect.base_event(TRAITS.name, EVENTS, payload)
    if event is None:
        return None
    event.window = count(mapping(payload.get("context_window")).get("context_window_size")) or None
    event.pid = _setting("CLAUDE_PID")
    uses = [payload] if event.kind == "before" else mappings(payload.get("tool_calls"))
    event.calls = tuple(
        call(text(use.get("tool_name")), mapping(use.get("tool_input")), text(use.get("tool_use_id")), event.cwd)
        for use in uses
    )
    event.results = tuple(result(claude_dialect.flatten(use.get("tool_response"))) for use in uses)
    return event


def call(tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    return claude_dialect.tool_call(TOOLS, tool, arguments, call_id, cwd)


def result(output: str) -> Result:
    """PostToolBatch has no error flag, and lists denied calls too: the words are all there is."""
    head = output[:1000].strip()
    first = head.partition("\n")[0]
    return Result(
        text=output,
        failed=head.startswith(("Exit code ", "<tool_use_error>", "File does not exist")),
        empty=head in _EMPTY,
        ran=not (head.startswith(_DENIED) or any(words in first for words in _DENIED_WITHIN)),
        unchanged=head.startswith(("File unchanged since", "Wasted call")),
    )


write_reply = claude_dialect.write_reply


def usage(record: Json) -> Usage | None:
    if record.get("subtype") == "compact_boundary":
        return Usage(size=None)
    message = mapping(record.get("message"))
    if record.get("type") != "assistant" or record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return None
    size = context_size(mapping(message.get("usage")))
    continues = message.get("stop_reason") == "tool_use"
    return Usage(size=size, model=text(message.get("model")), continues=continues) if size else None


def context_size(figures: Json) -> int:
    if steps := figures.get("iterations"):  # the top-level figures add up every iteration of the request
        figures = [figures, *(step for step in mappings(steps) if step.get("type") == "message")][-1]
    size = 0
    for key in _TOKENS:
        if isinstance(tokens := figures.get(key), int) and tokens > 0:
            size += tokens
    return size


def compacts_at(window: int | None, model: str) -> int | None:
    if window is None:
        return None
    if os.environ.get("DISABLE_AUTO_COMPACT", "").lower() in ("1", "true"):
        return window
    chosen = _setting("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
    if share := _setting("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"):
        window = min(window, chosen or window)
        return max(min((window - 20_000) * share // 100, window - _RESERVE), window * min(share, 100) // 200)
    window = min(window, chosen or _DEFAULT_WINDOW)
    return max(window - _RESERVE, window // 2)


def interrupted_at(path: str) -> float:
    from datetime import datetime

    for _, record in transcript.backward(path, (b'"assistant"', b'"user"')):
        if record.get("type") in ("user", "assistant"):
            parts = mappings(mapping(record.get("message")).get("content"))
            stopped = any(text(part.get("text")).startswith("[Request interrupted by user") for part in parts)
            return datetime.fromisoformat(record["timestamp"]).timestamp() if stopped and "timestamp" in record else 0
    return 0


def autonomy(event: Event) -> tuple[bool, str]:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0", event.mode


def arguments(launch: Launch) -> list[str]:
    headless = ["-p", "--output-format", "json"] if launch.headless else []
    return [
        *headless,
        *claude_dialect.option("--model", launch.model),
        *claude_dialect.option("--permission-mode", launch.mode),
    ]


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    own = ("SESSION_*", "CHILD_*", "MESSAGING_*", "ENTRYPOINT", "EXECPATH", "SSE_PORT", "PERSONS_*", "STARTER_*")
    other = ("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_*", "AI_AGENT")
    return (*other, *(f"CLAUDE_CODE_{name}" for name in own))


def outcome(output: str) -> Outcome:
    results = [record for record in claude_dialect.json_lines(output) if record.get("type") == "result"]
    if not results:
        return Outcome(error=claude_dialect.last_line(output))
    last = results[-1]
    error = text(last.get("result")) or text(last.get("terminal_reason")) if last.get("is_error") else ""
    denied = (
        text(mapping(denial.get("tool_input")).get("command")) or text(denial.get("tool_name"))
        for denial in mappings(last.get("permission_denials"))
    )
    limited = last.get("api_error_status") in (429, 503, 529) or claude_dialect.is_limit(error)
    return Outcome(error=error[:300], limited=limited, denied=tuple(dict.fromkeys(denied)))


def how_to_allow(command: str) -> str:
    """Each command of a list or a pipeline needs a rule of its own."""
    from continuity.shell.posix import spellings

    return allow_rules(spellings(command), ".claude")


def allow_rules(commands: list[str], folder: str) -> str:
    rules = ["Edit", "Write", *(f"Bash({command})" for command in commands or ["<check command>"])]
    return f'add {json.dumps(rules, ensure_ascii=False)} to "permissions.allow" in {folder}/settings.local.json'


def _setting(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) or None if value.isdecimal() else None


def user_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def project_folder(tree: str) -> str:
    """Where the host keeps what it knows of a tree. It cuts a long name, and adds a hash that is left out here."""
    name = ""
    for char in tree:
        if char.isascii() and char.isalnum():
            name += char
        else:
            name += "-" * (1 + (ord(char) > 0xFFFF))  # one for each UTF-16 unit
    return os.path.join(user_folder(), "projects", name[:_LONGEST_NAME])


def memory_files(root: str, tree: str) -> list[str]:
    from continuity.hosts.folders import files_in, matching

    found = files_in(tree, "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")
    found += files_in(user_folder(), "CLAUDE.md", "rules/**/*.md")
    folder = project_folder(root)
    if len(os.path.basename(folder)) == _LONGEST_NAME:
        return found + matching(folder, "*/memory/*.md")
    return found + files_in(folder, "memory/*.md")
