"""Only a host's own error is a failure, whatever the model says."""

import json

import pytest

from continuity import hosts
from tests.host_errors import FAILURES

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


@pytest.mark.parametrize("failure", FAILURES, ids=lambda failure: failure.text[:50])
def test_the_kind_of_an_error(failure):
    outcome = hosts.load(failure.host).outcome(f"a warning\n{failure.output}\n")
    assert outcome.error == failure.text
    assert outcome.trouble == failure.trouble
    assert outcome.limited == (failure.trouble in ("limit", "overload"))


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("claude", "error: unknown option '--quota'"),
        ("gemini", '{"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"}'),
    ],
)
def test_an_error_that_is_not_the_providers_is_of_no_kind(name, output):
    outcome = hosts.load(name).outcome(f"a warning\n{output}\n")
    assert outcome.error
    assert outcome.trouble == ""


@pytest.mark.parametrize(
    "start", ["Your claude.ai usage limit has reset.", "Your claude.ai usage is available again before the reset."]
)
def test_the_prompt_that_claude_code_sends_itself_after_a_limit_is_no_person(start):
    prompt = f"{start} Continue the task you were working on when the limit was reached"
    event = hosts.load("claude").read_event({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    assert not event.person
