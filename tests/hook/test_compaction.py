"""Where the host compacts: following its settings, learning from what it does, and estimating a size."""

import json
import re

import pytest

SETTINGS = ".claude/settings.json"


def is_asked_at(project, size, **variables):
    agent = project.agent()
    agent.env |= variables
    return bool(agent.bind("billing").reply(size).stop().refusal)


def compact_in_mid_turn(project, size, result="ok", trigger="auto", **variables):
    agent = project.agent()
    agent.env |= variables
    agent.prompt("Work")
    agent.reply(size).use("WebFetch", {"url": "a"}, lambda: result)
    agent.fire("PreCompact", trigger=trigger)


def test_a_change_of_settings_is_followed_in_mid_session(lines):
    agent = lines.agent("billing")
    assert not agent.reply(100_000).stop()
    lines.write(SETTINGS, json.dumps({"autoCompactWindow": 150_000}))
    assert agent.stop().refusal


def test_a_change_of_window_is_followed(lines):
    agent = lines.agent("billing")
    assert not agent.reply(150_000).stop()
    agent.window = 200_000
    assert agent.stop().refusal


def test_settings_are_read_once_and_never_while_a_person_waits(lines):
    agent = lines.agent("billing").reply(50_000)

    def reads(event, **fields):
        return b"claude.compacting" in agent.send(agent.payload(event, **fields), "-Ximporttime").stderr

    assert not reads("SessionStart", source="resume")
    assert not reads("UserPromptSubmit", prompt="Go on")
    assert reads("Stop")
    agent.reply(60_000)
    assert not reads("Stop")


def test_a_compaction_that_the_settings_do_not_explain_is_learnt(lines):
    compact_in_mid_turn(lines, 67_000)
    assert is_asked_at(lines, 60_000)


def test_one_just_short_of_the_expected_size_teaches_nothing(lines):
    """The host may compact before it has written the reply that brought that on."""
    compact_in_mid_turn(lines, 360_000)
    assert lines.rows("compactions") == []


def test_what_was_learnt_holds_only_under_the_same_settings(lines):
    compact_in_mid_turn(lines, 67_000, CLAUDE_CODE_AUTO_COMPACT_WINDOW="110000")
    assert not is_asked_at(lines, 60_000)


def test_a_manual_compaction_teaches_nothing(lines):
    compact_in_mid_turn(lines, 67_000, trigger="manual")
    assert not is_asked_at(lines, 60_000)


def test_the_results_that_filled_the_context_count(lines):
    compact_in_mid_turn(lines, 67_000, result="x" * 90_000)
    assert not is_asked_at(lines, 80_000)
    assert is_asked_at(lines, 83_000)


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("Stop", {}),
        ("StopFailure", {}),
        ("UserPromptSubmit", {"prompt": "Go on"}),
        ("SessionStart", {"source": "resume", "model": "sonnet"}),
    ],
)
def test_a_compaction_between_turns_teaches_nothing(lines, event, fields):
    agent = lines.agent()
    agent.reply(67_000).read("vat.py")
    agent.fire(event, **fields)
    agent.fire("PreCompact", trigger="auto")
    assert not is_asked_at(lines, 60_000)


def uncounted_step(agent, result):
    agent.record({"type": "assistant", "message": {"usage": {"input_tokens": 0, "output_tokens": 20}}})
    return agent.use("WebFetch", {"url": result[:9]}, lambda: result)


def test_replies_with_no_input_count_add_to_the_last_true_size(lines):
    agent = lines.agent("billing").reply(200_000)
    agent.stop()
    uncounted_step(agent, "x" * 60_000)
    assert re.search(r"at ~220,\d+ tokens", uncounted_step(agent, "ok").notice)
    agent.reply(30_000).stop()
    assert lines.rows("sessions")[0]["size"] == 30_000
