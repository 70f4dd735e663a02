"""The Anthropic Messages API, as Claude Code speaks it."""

import json

from tests.harness.dialects import common
from tests.harness.script import Read, Say, Tool, Write

HOST = "claude"
ERRORS = {
    "usage_limit": {"type": "rate_limit_error", "message": "You have reached your usage limit."},
    "overflow": {"type": "invalid_request_error", "message": "prompt is too long: 1000001 tokens > 1000000 maximum"},
    "server": {"type": "api_error", "message": "Internal server error"},
}


def serves(path):
    return path == "/v1/messages"


def read(headers, body):
    new = common.since_reply(body["messages"], lambda message: message["role"] == "assistant")
    kind = "turn" if body.get("tools") else "side"
    if "Respond with TEXT ONLY" in common.text_of(new):
        kind = "compaction"
    subagent = headers["X-Claude-Code-Agent-Id"] if kind == "turn" else None
    conversation = subagent or headers["X-Claude-Code-Session-Id"]
    return common.Reading(kind, conversation, common.user_text(new, ("<system-reminder>",)), new)


def tool(action):
    match action:
        case Write(path, content):
            return Tool("Write", {"file_path": str(path), "content": content})
        case Read(path):
            return Tool("Read", {"file_path": str(path)})
    return Tool("Bash", {"command": common.shell_command(action)})


def side_answer(request):
    return f"<summary>{common.SUMMARY}</summary>" if request.kind == "compaction" else "Work"


def write(request, actions, context):
    usage = {
        "input_tokens": context - common.OUTPUT_TOKENS,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": common.OUTPUT_TOKENS,
    }
    message = {"id": common.new_id("msg_"), "type": "message", "role": "assistant", "model": request.body["model"]}
    calls = any(isinstance(action, Tool) for action in actions)
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    if not request.body.get("stream"):
        return "application/json", json.dumps(message | end | {"content": [*map(_block, actions)], "usage": usage})
    return common.named_events(
        [
            {"type": "message_start", "message": message | dict.fromkeys(end) | {"content": [], "usage": usage}},
            *(event for index, action in enumerate(actions) for event in _streamed(index, _block(action))),
            {"type": "message_delta", "delta": end, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def _block(action):
    if isinstance(action, Say):
        return {"type": "text", "text": action.text}
    return {"type": "tool_use", "id": common.new_id("toolu_"), "name": action.name, "input": action.arguments}


def _streamed(index, block):
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
