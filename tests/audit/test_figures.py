import json

import pytest

from tests.audit.transcripts import Claude, CodeBuddy, Codex, Gemini, audit


def test_figures_mean_the_same_on_every_host(written, tmp_path):
    written.prompt("Fix it.").shell("ls").shell("make").compact().say("Done.").prompt("Thanks.")
    session = written.audited(tmp_path)
    expected = {"id": "s1", "prompts": 2, "requests": 3, "tool_calls": 2, "compactions": 1, "output_tokens": 30}
    expected |= {"input_tokens": 34_000 - 30, "peak_context": 12_000, "last_context": 11_000, "skipped": {}}
    assert {key: session[key] for key in expected} == expected
    assert session["host"] == type(written).__name__.lower()
    assert list(session["tools"].values()) == [2]


def test_size_is_unknown_after_a_compaction(written, tmp_path):
    assert written.prompt("Go.").say("Full.").compact().audited(tmp_path)["last_context"] is None


def test_lines_of_one_message_are_one_request(tmp_path):
    transcript = Claude().prompt("Go.")
    for output in (1, 1, 250):
        transcript.say("Part.", message="m", output=output)
    session = transcript.audited(tmp_path)
    assert (session["requests"], session["output_tokens"]) == (1, 250)


def test_a_counter_written_again_is_one_request(tmp_path):
    transcript = Codex().count(1100)
    transcript.records += transcript.records[-1:] * 2
    assert transcript.count(2200).audited(tmp_path)["requests"] == 2


def test_a_credit_written_twice_counts_once(tmp_path):
    transcript = CodeBuddy().say("Hello.")
    transcript.records *= 2
    assert transcript.audited(tmp_path)["credits"] == 0.09


def test_a_copy_in_another_file_counts_once_in_the_totals(written, tmp_path):
    written.prompt("Go.").shell("ls").shell("pwd").say("Done.").save(tmp_path / "first.jsonl")
    written.prompt("More.").shell("make").say("Done.").save(tmp_path / "resumed.jsonl")
    report = audit(tmp_path)
    assert [session["requests"] for session in report["sessions"]] == [3, 5]
    assert [report["totals"][key] for key in ("requests", "output_tokens", "tool_calls")] == [5, 50, 3]


def test_sessions_with_equal_counters_are_not_copies(tmp_path):
    for name in "ab":
        Codex(name).prompt("Go.").say("Done.").save(tmp_path / f"{name}.jsonl")
    assert audit(tmp_path)["totals"]["requests"] == 2


def test_a_fork_is_not_charged_again_for_its_parent(tmp_path):
    parent = Codex("parent").prompt("Go.").say("Done.")
    parent.save(tmp_path / "parent.jsonl")
    parent.records.insert(0, {"type": "session_meta", "payload": {"id": "fork", "forked_from_id": "parent"}})
    parent.prompt("More.").say("Done.").save(tmp_path / "fork.jsonl")
    report = audit(tmp_path)
    assert {session["id"]: session["requests"] for session in report["sessions"]} == {"parent": 1, "fork": 2}
    assert report["totals"]["requests"] == 2


def test_a_format_without_usage_gives_null(tmp_path):
    rows = [
        {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "List."}]},
        {"type": "function_call", "name": "shell", "arguments": '{"command":["bash","-lc","ls"]}', "call_id": "c"},
        {"type": "function_call_output", "call_id": "c", "output": '{"output":"a"}'},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "a"}]},
    ]
    (tmp_path / "old.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    report = audit(tmp_path)
    [session] = report["sessions"]
    assert (session["id"], session["host"], session["prompts"], session["tool_calls"]) == ("old", "codex", 1, 1)
    for key in ("requests", "input_tokens", "output_tokens", "peak_context", "credits"):
        assert session[key] is report["totals"][key] is None


@pytest.mark.parametrize("prompt", ["Go.", "Half a character: \ud83d"])
def test_a_file_that_is_one_object(tmp_path, prompt):
    header, *messages = Gemini().prompt(prompt).shell("false", code=1).say("Done.").records
    (tmp_path / "chat.json").write_text(json.dumps(header | {"messages": messages}, indent=2))
    [session] = audit(tmp_path)["sessions"]
    assert (session["requests"], session["tool_calls"]) == (2, 1)
    assert [(finding["row"], finding["call"]) for finding in session["findings"]] == [(None, 1)]


def test_subagents_are_kept_apart_and_not_counted_twice(tmp_path):
    agent = Claude().prompt("Look.").say("Seen.")
    agent.save(tmp_path / "s1" / "subagents" / "agent-a.jsonl")
    parent = Claude().prompt("Go.").add("progress", data={"agentId": "a", "message": agent.records[-1]}).say("Done.")
    path = parent.save(tmp_path / "s1.jsonl")
    [session] = audit(path)["sessions"]
    assert (session["requests"], session["subagents"]["requests"], session["subagents"]["share"]) == (1, 1, 0.5)
    report = audit(tmp_path)
    assert {each["id"]: each["parent"] for each in report["sessions"]} == {"s1": None, "agent-a": "s1"}
    assert (report["totals"]["sessions"], report["totals"]["requests"]) == (1, 2)


def test_a_sidechain_in_the_main_file_is_a_subagents(tmp_path):
    session = Claude().prompt("Go.").say("Aside.", isSidechain=True).say("Done.").audited(tmp_path)
    assert (session["requests"], session["subagents"]["requests"]) == (1, 1)


def test_geminis_thoughts_are_output(tmp_path):
    tokens = {"input": 100, "output": 56, "thoughts": 579, "total": 735}
    session = Gemini().prompt("Go.").add("gemini", content="Done.", tokens=tokens).audited(tmp_path)
    assert session["output_tokens"] == 635
