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
