"""Claude Code's transcripts: one line for each content block, each with the whole reply's usage."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypedDict

from continuity.hosts import claude, folders, history
from continuity.hosts.claude_dialect import flatten, is_person
from continuity.hosts.history import Part, Shape, Stamp, Steps
from continuity.structs import Json

call = claude.call

_OWN_TYPES = ("attachment", "progress", "queue-operation", "system")
_BOOKKEEPING = tuple(
    """agent- ai-title api-request atis-latch call-started cost-state custom-title file-history- last-prompt mode
    permission-mode pr-link summary tag tools-used""".split()  # noqa: SIM905
)
# The host files its own commands and their output as the user's words.
_LOCAL = ("<local-command-", "<command-name>", "<bash-input>", "<bash-stdout>", "<bash-stderr>")


class _Tokens(TypedDict, total=False):
    input_tokens: int | None
    cache_creation_input_tokens: int | None
    cache_read_input_tokens: int | None
    output_tokens: int | None
    iterations: list[dict[str, Any]] | None


class _Block(Shape):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    content: str | list[Part] | Part | None = None
    is_error: bool | None = None


class _Reply(Shape):
    id: str = ""
    model: str = ""
    usage: _Tokens | None = None


class _Message(_Reply):
    content: str | list[_Block] = ""


class _Nested(Shape):
    message: _Reply | None = None


class _Progress(Shape):
    agentId: str = ""
    message: _Nested | str | None = None


class _Attachment(Shape):
    type: str = ""
    content: Any = None


class Entry(Shape):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    timestamp: Stamp = None
    sessionId: str = ""
    agentId: str = ""
    cwd: str = ""
    isSidechain: bool | None = None
    isMeta: bool | None = None
    isCompactSummary: bool | None = None
    isApiErrorMessage: bool | None = None
    message: _Message | str | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None


def transcripts(tree: str) -> list[str]:
    return folders.matching(claude.project_folder(tree), "/*.jsonl", "?*/*.jsonl")


def recognises(record: Json) -> bool:
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    if record.get("type") == "file-history-snapshot":
        return "timestamp" not in record  # CodeBuddy's have one
    return "leafUuid" in record or (record.get("type") in _OWN_TYPES and "sessionId" in record)


def reader(path: str, steps: Steps) -> Callable[[Entry], None]:
    return _Reader(path, steps).read


class _Reader:
    def __init__(self, path: str, steps: Steps) -> None:
        self.path, self.steps = path, steps
        self.session = ""
        self.subagent: bool | None = None
        self.last = _Reply()

    def read(self, entry: Entry) -> None:
        kind, message, steps = entry.type, entry.message, self.steps
        if (kind == "assistant" or kind == "user") and isinstance(message, _Message):
            if self.subagent is None or entry.sessionId != self.session:
                self.identify(entry)
            if entry.isSidechain and not self.subagent:
                self.delegated(entry.agentId, message)
                return
            steps.stamp = entry.timestamp
            if kind == "user":
                self.user(entry, message.content)
            elif not entry.isApiErrorMessage and message.model != "<synthetic>":
                self.assistant(entry, message)
        elif entry.data:
            if isinstance(nested := entry.data.message, _Nested) and nested.message:
                self.delegated(entry.data.agentId, nested.message)
        elif entry.attachment:
            if entry.attachment.type == "hook_additional_context":
                content = entry.attachment.content
                steps.context("\n".join(map(flatten, content if isinstance(content, list) else [content])))
        elif entry.subtype == "compact_boundary" and (self.subagent or not entry.isSidechain):
            steps.stamp = entry.timestamp
            steps.compaction(entry.uuid)
        elif kind not in _OWN_TYPES and not kind.startswith(_BOOKKEEPING):
            steps.skip("unknown_shape" if kind in ("user", "assistant") else "unknown_type")

    def identify(self, entry: Entry) -> None:
        """A resumed session's file may start with a copy of the earlier one, so the latest id is its own."""
        self.session = entry.sessionId
        if self.subagent is None:
            self.subagent = bool(entry.isSidechain or history.parent_by_folder(self.path))
        if self.subagent:
            self.steps.session(history.stem(self.path), entry.cwd, history.parent_by_folder(self.path) or self.session)
        else:
            self.steps.session(self.session, entry.cwd)

    def assistant(self, entry: Entry, message: _Message) -> None:
        steps, tokens = self.steps, message.usage or {}
        if not message.id or message.id != self.last.id or message.usage != self.last.usage:
            self.last = message
            size = claude.context_size(tokens)  # type: ignore[arg-type]  # a TypedDict is a dict
            steps.request(message.id or entry.uuid, size, _sent(tokens), tokens.get("output_tokens") or 0)
        if isinstance(message.content, str):
            steps.reply(entry.uuid, message.content)
            return
        for block in message.content:
            if block.type == "tool_use":
                steps.call(block.id, block.name, block.input or {})
            elif block.type == "text":
                steps.reply(entry.uuid, block.text)

    def user(self, entry: Entry, content: str | list[_Block]) -> None:
        if not isinstance(content, str):
            answered = False
            for block in content:
                if block.type == "tool_result":
                    result, answered = claude.result(history.joined(block.content)), True
                    self.steps.result(block.tool_use_id, result, result.failed or bool(block.is_error))
            if answered:
                return
            content = "\n".join(block.text for block in content)
        if content.startswith("[Request interrupted by user"):
            self.steps.interruption()
        elif not is_person(content):
            self.steps.context(content)
        elif entry.isCompactSummary:
            self.steps.reply(entry.uuid, content)
        elif not (entry.isMeta or content.startswith(_LOCAL)):
            self.steps.prompt(entry.uuid, content)

    def delegated(self, agent: str, reply: _Reply) -> None:
        if reply.usage and reply.model != "<synthetic>":
            self.steps.delegated(agent, reply.id, _sent(reply.usage), reply.usage.get("output_tokens") or 0)


def _sent(tokens: _Tokens) -> int:
    cached = (tokens.get("cache_creation_input_tokens") or 0) + (tokens.get("cache_read_input_tokens") or 0)
    return cached + (tokens.get("input_tokens") or 0)
