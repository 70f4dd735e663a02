"""Editors that run Claude Code's hook files. Their payloads are written from their documentation."""

import json

import pytest

from tests.agent import Answer

CURSOR = {"cursor_version": "2.0", "conversation_id": "c1", "session_id": "c1", "cwd": ""}
VS_CODE = {"timestamp": "2026-10-01T10:00:00Z", "session_id": "v1"}
OLDER_VS_CODE = {"timestamp": "2026-06-01T10:00:00Z", "sessionId": "v1", "hookEventName": "PreToolUse"}
BEFORE_TOOL = {
    "cursor": CURSOR | {"hook_event_name": "preToolUse"},
    "code": VS_CODE | {"hook_event_name": "PreToolUse"},
    "older code": OLDER_VS_CODE,
}
PATCH = "*** Begin Patch\n*** Update File: vat.py\n@@\n-rate = 20\n+rate = 21\n*** End Patch"


def visit(project, payload, **variables):
    editor = project.agent()
    editor.env = project.env | variables
    return Answer(editor.send(json.dumps(payload)).stdout)


@pytest.mark.parametrize(
    ("program", "tool", "arguments", "writes"),
    [
        ("cursor", "Write", {"file_path": "vat.py"}, True),
        ("cursor", "Shell", {"command": "rm vat.py"}, True),
        ("cursor", "Shell", {"command": "git log"}, False),
        ("cursor", "Read", {"file_path": "vat.py"}, False),
        ("code", "replace_string_in_file", {"filePath": "vat.py"}, True),
        ("code", "multi_replace_string_in_file", {"replacements": [{"filePath": "vat.py"}]}, True),
        ("code", "apply_patch", {"input": PATCH}, True),
        ("code", "Edit", PATCH, True),
        ("code", "create_file", {"filePath": "../elsewhere.txt"}, False),
        ("code", "Edit", 7, False),
        ("older code", "run_in_terminal", {"command": "touch a"}, True),
    ],
)
def test_only_a_write_under_a_held_lock_is_refused(lines, program, tool, arguments, writes):
    payload = BEFORE_TOOL[program] | {"tool_name": tool, "tool_input": arguments}
    assert not visit(lines, payload)
    lines.agent("billing").write("a.txt")
    assert bool(visit(lines, payload).refusal) == writes


def test_a_visitor_that_the_holder_started_shares_its_lock(lines):
    holder = lines.agent("billing")
    holder.write("a.txt")
    payload = BEFORE_TOOL["code"] | {"tool_name": "Edit", "tool_input": {"path": "vat.py"}}
    assert not visit(lines, payload, CLAUDE_CODE_SESSION_ID=holder.id)


@pytest.mark.parametrize("program", [CURSOR, VS_CODE])
def test_an_anchor_binds_no_visitor(lines, program):
    for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        assert not visit(lines, program | {"hook_event_name": event, "prompt": "continuity state --line billing"})
    assert lines.rows("sessions") == []


def test_claude_code_stays_a_host_if_it_ever_sends_a_timestamp(lines):
    answer = lines.agent().fire("UserPromptSubmit", prompt="continuity state --line billing", timestamp="2027")
    assert "The goal of billing" in answer.context
