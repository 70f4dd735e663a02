"""Public transcripts, and those captured from the real hosts."""

import json

import pytest

from continuity import hosts
from tests.audit.transcripts import audit, kinds


@pytest.fixture
def samples(shared):
    expected = json.loads((shared / "samples/transcripts/expected.json").read_text())
    assert len(expected) > 20
    return {shared / path: figures for path, figures in expected.items()}


def test_every_figure_alone_together_and_from_the_cache(samples):
    for path, figures in samples.items():
        [session] = audit(path)["sessions"]
        assert {key: session[key] for key in figures} == figures, path
    together = {session["path"]: session for session in audit(*samples)["sessions"]}
    for path, figures in samples.items():
        assert {key: together[str(path)][key] for key in figures} == figures, path


def test_the_guard_reads_the_same_size(samples):
    for path, figures in samples.items():
        if path.suffix == ".jsonl":
            host = hosts.load(figures["host"])
            assert next(host.readings(str(path))).size == figures["last_context"], path


def test_no_call_would_be_refused_and_no_line_is_skipped(samples):
    for session in audit(*samples)["sessions"]:
        assert (session["would_refuse"], session["skipped"]) == (0, {}), session["path"]
        assert not {"repeated_phrase", "improvised_prompt"} & set(kinds(session)), session["path"]


@pytest.mark.parametrize(
    ("path", "prompts"),
    [
        ("samples/transcripts/codex/irrlicht-fork-conversation.jsonl", 3),
        ("samples/transcripts/gemini/irrlicht-2-12_context-compaction.jsonl", 2),
        ("hosts/claude/transcripts/compaction.jsonl", 1),
        ("hosts/codex/transcripts/tools-and-stop-block.jsonl", 1),
        ("hosts/codebuddy/transcripts/auto-compact.jsonl", 1),
        ("hosts/codebuddy/transcripts/tools-and-stop-block.jsonl", 1),
    ],
)
def test_replays_summaries_and_hook_feedback_are_no_prompts(shared, path, prompts):
    assert audit(shared / path)["sessions"][0]["prompts"] == prompts


@pytest.mark.parametrize(
    ("path", "share"),
    [
        ("hosts/claude/transcripts/89964cc5-b02c-49b4-98a2-5c730a3a4018.jsonl", 0.81),
        ("hosts/codebuddy/transcripts/subagent-parent.jsonl", 0.12),
    ],
)
def test_subagents_share(shared, path, share):
    [session] = audit(shared / path)["sessions"]
    assert (session["subagents"]["count"], round(session["subagents"]["share"], 2)) == (1, share)
