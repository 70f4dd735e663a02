"""The OpenAI Responses API, as Codex speaks it."""

import json

from tests.harness.dialects import common
from tests.harness.script import Say, Tool, Write

HOST = "codex"
ERRORS = {
    "usage_limit": {"type": "usage_limit_reached", "code": None, "message": "The usage limit has been reached"},
    "overflow": {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."},
    "server": {"type": "server_error", "message": "Internal server error"},
}
_SIDE_MARKS = {"CONTEXT CHECKPOINT COMPACTION": "compaction", "Do not answer the request": "side"}


def serves(path):
    return path == "/v1/responses"


def read(headers, body):
    if not body["input"]:  # it has a local provider load its model
        return common.Reading("side", "", "", [])
    last = common.text_of(body["input"][-1])
    kind = next((kind for mark, kind in _SIDE_MARKS.items() if mark in last), "turn")
    new = common.since_reply(body["input"], _is_reply)
    prompt = common.user_text(new, ("<environment_context>", "# AGENTS.md"))
    return common.Reading(kind, headers["thread-id"], prompt, new)


def _is_reply(item):
    return item.get("role") == "assistant" or item.get("type", "").endswith("_call")


def tool(action):
    if isinstance(action, Write):
        lines = "".join(f"+{line}\n" for line in action.content.removesuffix("\n").split("\n"))
        return Tool("apply_patch", f"*** Begin Patch\n*** Add File: {action.path}\n{lines}*** End Patch")
    return Tool("exec_command", {"cmd": common.shell_command(action)})


def side_answer(request):
    return common.SUMMARY


def write(request, actions, context):
    response = {"id": common.new_id("resp_")}
    usage = {
        "input_tokens": context - common.OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": common.OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": context,
    }
    return common.named_events(
        [
            {"type": "response.created", "response": response},
            *({"type": "response.output_item.done", "item": _item(action)} for action in actions),
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
    )


def _item(action):
    if isinstance(action, Say):
        content = [{"type": "output_text", "text": action.text}]
        return {"type": "message", "role": "assistant", "id": common.new_id("msg_"), "content": content}
    namespace, _, name = action.name.rpartition(".")
    call = {"call_id": common.new_id("call_"), "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(action.arguments, str):
        return call | {"type": "custom_tool_call", "input": action.arguments}
    return call | {"type": "function_call", "arguments": json.dumps(action.arguments)}
