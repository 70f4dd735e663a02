"""CodeBuddy's and WorkBuddy's transcripts: a reply's usage and credit are on its last item."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from continuity.hosts import codebuddy, folders, history, workbuddy
from continuity.hosts.claude_dialect import is_person
from continuity.hosts.history import Part, Shape, Stamp, Steps
from continuity.hosts.values import Result
from continuity.structs import Json
from continuity.untrusted import count, mapping, text

call = codebuddy.call

_SHELL = re.compile(r"(?s)Stdout: (.*)\nStderr: (.*)\nExit Code: (\S+)\n")
_BOOKKEEPING = ("message", "reasoning", "summary", "turn-metrics", "-meta", "-snapshot", "-title", "-usage")
_DENIED = ("Error: PreToolUse:", "Error: Permission to use")


class _Figures(Shape):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    credit: float | None = None


class _Provider(Shape):
    messageId: str = ""
    rawUsage: _Figures | None = None
    isCompacted: bool | None = None
    isCompactInternal: bool | None = None
    isMeta: bool | None = None
    stageId: str = ""
    credit: float | None = None
    memberSessionId: str = ""
    billingUsage: _Figures | None = None


class Entry(Shape):
    type: str = ""
    id: str = ""
    timestamp: Stamp = None
    sessionId: str = ""
    cwd: str = ""
    role: str = ""
    status: str = ""
    content: str | list[Part] | None = None
    callId: str = ""
    name: str = ""
    arguments: str | dict[str, Any] | None = None
    output: str | list[Part] | Part | None = None
    providerData: _Provider | None = None


def transcripts(tree: str) -> list[str]:
    homes = {codebuddy.user_folder(), *workbuddy.user_folders()}
    # The host cuts a long name.
    slug = os.fsencode(re.sub(r"[/\\:-]+", "-", tree).strip("-"))[:180].decode("utf-8", "ignore")
    return [path for home in homes for path in folders.matching(os.path.join(home, "projects", slug), "*/*.jsonl")]


def recognises(record: Json) -> bool:
    if record.get("type") in ("message", "function_call", "session-meta") and "sessionId" in record:
        return isinstance(record.get("timestamp"), int)
    return "type" in record and isinstance(record.get("providerData"), dict)


def reader(path: str, steps: Steps) -> Callable[[Entry], None]:
    parent = history.parent_by_folder(path)

    def read(entry: Entry) -> None:
        data, steps.stamp = entry.providerData or _Provider(), entry.timestamp
        if entry.type == "message":
            steps.session(history.stem(path) if parent else entry.sessionId, entry.cwd, parent)
        _charges(entry, data, steps)
        if data.isCompacted:
            steps.compaction(entry.id)
            steps.reply(entry.id, history.joined(entry.content))
        elif entry.type == "function_call":
            _call(entry, steps)
        elif entry.type == "function_call_result":
            output = history.joined(entry.output)
            result = _result(history.without_suffixes(output, "<system-reminder ", "</system-reminder>", steps))
            steps.result(entry.callId, result, result.failed)
        elif entry.role == "user":
            _user(entry, data, steps)
        elif entry.role == "assistant" and entry.status != "incomplete":
            steps.reply(entry.id, history.joined(entry.content))
        elif not entry.type.endswith(_BOOKKEEPING):
            steps.skip("unknown_type")

    return read


def _charges(entry: Entry, data: _Provider, steps: Steps) -> None:
    if figures := data.rawUsage:
        sent, written, key = count(figures.prompt_tokens), count(figures.completion_tokens), data.messageId or entry.id
        usage = codebuddy.usage({"providerData": {"rawUsage": {"prompt_tokens": sent, "completion_tokens": written}}})
        steps.request(key, usage.size or 0 if usage else 0, sent, written)
        if figures.credit is not None:
            steps.credit(key, figures.credit)
    elif entry.type == "credit-usage":
        steps.credit(f"stage {data.stageId or entry.id}", data.credit or 0)
        if figures := data.billingUsage:
            sent, written = count(figures.prompt_tokens), count(figures.completion_tokens)
            steps.delegated(data.memberSessionId, data.stageId or entry.id, sent, written)


def _call(entry: Entry, steps: Steps) -> None:
    tool, arguments = entry.name, history.parsed_arguments(entry.arguments or {})
    if tool == "DeferExecuteTool":
        tool, arguments = text(arguments.get("toolName")) or tool, mapping(arguments.get("params"))
    steps.call(entry.callId, tool, arguments)


def _user(entry: Entry, data: _Provider, steps: Steps) -> None:
    parts = [part.text for part in entry.content] if isinstance(entry.content, list) else [entry.content or ""]
    typed = "\n".join(part for part in parts if not _is_reminder(part))
    steps.context("\n".join(filter(_is_reminder, parts)))
    if data.isMeta or data.isCompactInternal or not is_person(typed):
        steps.context(typed)
    elif typed:
        steps.prompt(entry.id, typed)


def _is_reminder(part: str) -> bool:
    return part.startswith("<system-reminder") and part.rstrip().endswith("</system-reminder>")


def _result(output: str) -> Result:
    """Hooks get the parts of what the transcript has as one text, with a time in it."""
    if "\nExit Code: " in output[-200:] and (shell := _SHELL.match(output, max(0, output.find("Stdout: ", 0, 4000)))):
        stdout, stderr = ("" if stream == "(empty)" else stream for stream in shell.group(1, 2))
        return codebuddy.result({"stdout": stdout, "stderr": stderr, "is_error": shell[3] != "0"})
    result = codebuddy.result(output)
    result.failed, result.ran = output.startswith(("<tool_use_error>", "Error: ")), not output.startswith(_DENIED)
    return result
