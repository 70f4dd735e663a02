"""Only a host's own error is a failure, whatever the model says."""

import json

import pytest

from continuity import hosts

REPLY = "429 rate limit and quota errors are now retried."
STOP = {"session_id": "s", "last_assistant_message": REPLY}


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("claude", [{"type": "result", "is_error": False, "result": REPLY}]),
        ("codebuddy", [{"type": "result", "is_error": False, "result": REPLY}]),
        ("codebuddy", [{"type": "assistant", "message": {"content": [{"type": "text", "text": REPLY}]}}]),
        ("codex", [{"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}}]),
        ("gemini", [{"type": "message", "role": "assistant", "content": REPLY}]),
    ],
)
def test_a_reply_about_limits_is_no_limit(name, records):
    outcome = hosts.load(name).outcome("\n".join(map(json.dumps, records)))
    assert (outcome.error, outcome.limited) == ("", False)


@pytest.mark.parametrize(
    ("name", "fields", "limited"),
    [
        ("claude", {"hook_event_name": "SessionEnd"}, False),
        ("claude", {"hook_event_name": "StopFailure", "error": "rate_limit"}, True),
        ("codex", {"hook_event_name": "Interrupt"}, False),
        ("codebuddy", {"hook_event_name": "Stop", "stop_reason": "cancelled"}, False),
        ("codebuddy", {"hook_event_name": "Stop", "stop_reason": "failed"}, True),
    ],
)
def test_a_turn_that_was_cut_short_is_limited_only_if_the_host_failed(name, fields, limited):
    host = hosts.load(name)
    assert host.failure(host.read_event(STOP | fields)).limited == limited


def codex_failed(message):
    return json.dumps({"type": "turn.failed", "error": {"message": message}})


def codebuddy_failed(message, code):
    return json.dumps({"type": "result", "is_error": True, "errors": [message], "errors_info": [{"code": code}]})


# The commonest are tried on the real hosts too.
@pytest.mark.parametrize(
    ("name", "output", "trouble"),
    [
        ("claude", '{"type": "result", "is_error": true, "api_error_status": 429, "result": "usage limit"}', "limit"),
        ("claude", '{"type": "result", "is_error": true, "api_error_status": 429, "result": "slow down"}', "overload"),
        ("claude", "error: unknown option '--quota'", ""),
        ("codex", codex_failed("You’ve hit your usage limit. Try again later."), "limit"),
        ("codex", codex_failed("exceeded retry limit, last status: 429 Too Many Requests"), "overload"),
        ("codex", codex_failed("unexpected status 502 Bad Gateway: Internal server error"), "overload"),
        ("codex", codex_failed("stream disconnected before completion: stream closed"), "overload"),
        ("codex", codex_failed("unexpected status 400 Bad Request: line 503 is wrong"), ""),
        ("codex", codex_failed("Your workspace is out of credits."), "billing"),
        ("codex", codex_failed("To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com"), "billing"),
        ("codex", codex_failed("Your access token could not be refreshed."), "login"),
        ("gemini", '{"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"}', ""),
        ("codebuddy", codebuddy_failed("429 You exceeded your current quota.", 429), "billing"),
        ("codebuddy", codebuddy_failed("429 Rate limit reached", 429), "overload"),
        ("codebuddy", codebuddy_failed("400 no such quota field", 400), ""),
    ],
)
def test_the_kind_of_an_error(name, output, trouble):
    outcome = hosts.load(name).outcome(f"a warning\n{output}\n")
    assert outcome.error
    assert outcome.trouble == trouble
    assert outcome.limited == (trouble in ("limit", "overload"))


@pytest.mark.parametrize(
    "start", ["Your claude.ai usage limit has reset.", "Your claude.ai usage is available again before the reset."]
)
def test_the_prompt_that_claude_code_sends_itself_after_a_limit_is_no_person(start):
    prompt = f"{start} Continue the task you were working on when the limit was reached"
    event = hosts.load("claude").read_event({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    assert not event.person
