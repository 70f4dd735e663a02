"""Codex's rollouts: items of the conversation, and counters that are written again and again."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from continuity.hosts import codex, folders, history, transcript
from continuity.hosts.claude_dialect import is_person
from continuity.hosts.history import Part, Shape, Stamp, Steps
from continuity.hosts.values import Result
from continuity.store.paths import is_within
from continuity.structs import Json
from continuity.untrusted import count, mapping, text

call = codex.call

_TYPES = (
    "session_meta",
    "response_item",
    "event_msg",
    "turn_context",
    "compacted",
    "token_usage_record",
    "world_state",
)
_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
# The host files these as the user's words.
_HOSTS_OWN = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<skill>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_instructions>",
    "<user_shell_command>",
)
_DENIED = ("Command blocked by PreToolUse hook", "exec command rejected", "patch rejected", "aborted by user")
_HEADER = re.compile(r"(?ms)(?:Command: |Chunk ID: |Exit code: |Wall time|Script ).*?^Output:\n*")
_EXIT = re.compile(r"(?m)^(?:Process exited with code|Exit code:) -?[1-9]|^Script failed")
_SCRIPTED_COMMAND = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*")""")


class _Item(Shape):
    type: str = ""
    id: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    cwd: str | None = None
    role: str = ""
    content: list[Part] | str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | dict[str, Any] | None = None
    input: Any = None
    output: str | list[Part] | Part | None = None
    info: dict[str, Any] | None = None


class Entry(_Item):
    """The oldest rollouts have bare items, and no usage."""

    timestamp: Stamp = None
    payload: _Item | None = None


def transcripts(tree: str) -> list[str]:
    """Every project's rollouts lie together, so each one's first line has to be read."""
    folder = os.path.join(codex.user_folder(), "")
    rollouts = folders.matching(folder, "sessions/**/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl")
    return [path for path in rollouts if is_within(_folder_of(path), tree)]


def _folder_of(path: str) -> str:
    try:
        first = next(transcript.forward(path, (b"{",)), {})
    except OSError:
        return ""
    return text(mapping(first.get("payload")).get("cwd"))


def recognises(record: Json) -> bool:
    if record.get("type") in _TYPES:
        return isinstance(record.get("payload"), dict)
    return record.get("record_type") == "state" or {"id", "timestamp", "instructions"} <= record.keys()


def reader(path: str, steps: Steps) -> Callable[[Entry], None]:
    return _Reader(steps).read


class _Reader:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self.family = ""  # the thread that all forks came from
        self.ancestors: set[str] = set()
        self.messages = 0

    def read(self, entry: Entry) -> None:
        item, steps = entry.payload or entry, self.steps
        steps.stamp = entry.timestamp
        if entry.type == "session_meta" or (entry.id and not entry.type):
            self.meta(item)
        elif entry.type == "compacted":
            steps.compaction(f"{self.messages}" if self.ancestors else "")
        elif item.type == "token_count" and item.info:
            self.tokens(item.info)
        elif item.type == "message":
            self.message(item)
        elif item.type in ("function_call", "custom_tool_call"):
            name = item.name or ""
            steps.call(item.call_id or "", *_as_hooks_see(name, item), name)
        elif item.type in ("function_call_output", "custom_tool_call_output"):
            steps.result(item.call_id or "", *_result(history.joined(item.output)))
        elif item.type == "turn_aborted":
            steps.interruption()
        elif entry.payload and entry.type not in _TYPES:
            steps.skip("unknown_type")

    def meta(self, item: _Item) -> None:
        """A fork replays its parent, header and all."""
        own, self.messages = item.id or "", 0
        if not self.family or own in self.ancestors:
            self.family = item.forked_from_id or own
        if own not in self.ancestors:
            spawn = mapping(mapping(mapping(item.source).get("subagent")).get("thread_spawn"))
            parent = text(spawn.get("parent_thread_id")) or item.session_id or own
            self.steps.session(own, item.cwd or "", "" if parent == own else parent)
        if item.forked_from_id:
            self.ancestors.add(item.forked_from_id)

    def tokens(self, info: Json) -> None:
        usage = codex.usage({"payload": {"info": info}})
        if usage:
            last, total = info["last_token_usage"], count(mapping(info.get("total_token_usage")).get("total_tokens"))
            key = f"{self.family}:{total}" if total else ""
            self.steps.request(key, usage.size or 0, count(last["input_tokens"]), count(last.get("output_tokens")))

    def message(self, item: _Item) -> None:
        parts = [part.text for part in item.content] if isinstance(item.content, list) else [item.content or ""]
        words = "\n".join(part for part in parts if not part.lstrip().startswith(_HOSTS_OWN))
        if item.role not in ("user", "assistant") or not is_person(words):
            self.steps.context(words)
        elif words:
            # Older messages have no id, but a replay has the same words in the same place.
            self.messages += 1
            key = f"{self.messages}:{hash(words)}"
            (self.steps.prompt if item.role == "user" else self.steps.reply)(key, words)


def _as_hooks_see(name: str, item: _Item) -> tuple[str, Json]:
    if item.type == "custom_tool_call":
        script = text(item.input)
        commands = _scripted_commands(script) if name == "exec" else ""
        return ("Bash", {"command": commands}) if commands else (name, {"command": script})
    arguments = history.parsed_arguments(item.arguments or {})
    if name not in _SHELLS:
        return name, arguments
    command = arguments.get("cmd") or arguments.get("command")
    if isinstance(command, list):
        command = command[-1] if command[1:2] in (["-lc"], ["-c"]) else " ".join(map(str, command))
    return "Bash", {"command": text(command)}


def _scripted_commands(script: str) -> str:
    """In code mode hooks see the calls inside the script. Those can be told only where all are literal commands."""
    literals = _SCRIPTED_COMMAND.findall(script)
    if len(literals) != script.count("tools."):
        return ""
    return "\n".join(text(history.parsed_arguments(f'{{"cmd":{literal}}}').get("cmd")) for literal in literals)


def _result(output: str) -> tuple[Result, bool]:
    """Hooks get the output without its header, and so without the exit code."""
    header = _HEADER.match(output, 0, 20_000)
    body = output[header.end() :] if header else output
    failed = bool(_EXIT.search(header[0])) if header else body.startswith("apply_patch verification failed")
    ran = not body.removeprefix("Script error:\n").startswith(_DENIED)
    # A patch that fails fires no hook.
    return Result(text=body, empty=not body.strip(), ran=ran, failed=failed and not header), failed
