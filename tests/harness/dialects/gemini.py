"""The Gemini API, as Gemini CLI speaks it.

Its requests name no session. So each reply and summary carries the conversation's id, which the history brings back.
"""

import json
import re

from tests.harness.dialects import common
from tests.harness.script import Read, Say, Search, Tool, Write

HOST = "gemini"
ERRORS = {
    "usage_limit": {
        "status": "RESOURCE_EXHAUSTED",
        "message": "You have exhausted your daily quota on this model.",
        "details": [
            {
                "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
            }
        ],
    },
    "overflow": {"status": "INVALID_ARGUMENT", "message": "The input token count exceeds the maximum allowed."},
    "server": {"status": "INTERNAL", "message": "Internal error encountered."},
}
_ID_PREFIX = "conversation"
# One object satisfies both the router and the loop check.
_JUDGEMENT = {
    "complexity_reasoning": "Simple.",
    "complexity_score": 10,
    "unproductive_state_analysis": "Productive.",
    "unproductive_state_confidence": 0,
}


def serves(path):
    return path.endswith((":generateContent", ":streamGenerateContent"))


def read(headers, body):
    if any(body.get("tools", [])):
        kind = "turn"
    else:
        kind = "compaction" if "<state_snapshot>" in common.text_of(body.get("systemInstruction")) else "side"
    known = re.search(_ID_PREFIX + "[0-9a-f]{32}", json.dumps(body["contents"]))
    new = common.since_reply(body["contents"], lambda message: message["role"] == "model")
    prompt = re.sub(r"(?s)<(hook_context|session_context)>.*?</\1>", "", common.text_of(new))
    return common.Reading(kind, known[0] if known else common.new_id(_ID_PREFIX), prompt.strip(), new)


def tool(action):
    match action:
        case Write(path, content):
            return Tool("write_file", {"file_path": str(path), "content": content})
        case Read(path):
            return Tool("read_file", {"file_path": str(path)})
        case Search(pattern):
            return Tool("grep_search", {"pattern": pattern})
    return Tool("run_shell_command", {"command": common.shell_command(action)})


def side_answer(request):
    if request.kind == "compaction":
        return f"<state_snapshot>{common.SUMMARY} ({request.conversation})</state_snapshot>"
    return json.dumps(_JUDGEMENT)


def write(request, actions, context):
    parts = [_part(action, request.conversation) for action in actions]
    usage = {
        "promptTokenCount": context - common.OUTPUT_TOKENS,
        "candidatesTokenCount": common.OUTPUT_TOKENS,
        "cachedContentTokenCount": 0,
        "totalTokenCount": context,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}
    reply = json.dumps({"candidates": [candidate], "usageMetadata": usage})
    return ("text/event-stream", f"data: {reply}\r\n\r\n") if request.kind == "turn" else ("application/json", reply)


def _part(action, conversation):
    if isinstance(action, Say):
        return {"text": action.text, "thoughtSignature": conversation}
    call = {"id": common.new_id(f"{conversation}-"), "name": action.name, "args": action.arguments}
    return {"functionCall": call, "thoughtSignature": conversation}
