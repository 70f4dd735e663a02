"""A line through the host's clear, fork and resume."""

import json
import subprocess
import sys

import pytest

from tests.agent import LAUNCHER, Answer
from tests.runner.helpers import held_hop

CARRIED = "carries on the line billing"


def test_clear_after_a_handoff(lines):
    old = lines.agent("billing")
    old.hand_off()
    assert "type /clear" in old.stop().notice
    old.end()
    answer = lines.agent().start("clear")
    assert "1. Migrate drafts" in answer.context
    assert CARRIED in answer.notice


def test_clear_without_a_handoff_says_what_was_left(lines):
    old = lines.agent("billing")
    old.write("a.txt")
    old.end()
    answer = lines.agent().start("clear")
    assert "changed a.txt and left no handoff" in answer.context
    assert "left no handoff. For other work, type `/line -`." in answer.notice


def test_clear_follows_the_session_that_its_user_was_in(lines):
    left = lines.agent("search")
    left.stop()
    lines.agent("billing").end()
    left.end()
    assert CARRIED in lines.agent().start("clear").notice


def test_clear_carries_nothing_from_another_process(lines, other_process):
    lines.agent("billing").end()
    assert not lines.agent(pid=other_process).start("clear").notice


@pytest.mark.parametrize("command", ["/line -", "!continuity done billing --force"])
def test_clear_carries_no_line_that_was_left_or_closed(lines, command):
    old = lines.agent("billing")
    if command.startswith("!"):
        lines.run(*command.split()[1:])
    old.prompt(command)
    old.end()
    answer = lines.agent().start("clear")
    assert not answer.notice
    assert "state of line" not in answer.context


def test_clear_does_not_take_a_line_from_its_running_successor(lines):
    lines.agent("billing").end()
    held_hop(lines)
    answer = lines.agent().start("clear")
    assert "a successor is already working on billing" in answer.notice
    assert "state of line" not in answer.context


SERVER = """
import subprocess, sys
for payload in sys.stdin:
    hook = [sys.executable, "-I", "-S", sys.argv[1], "codex"]
    print(subprocess.run(hook, input=payload, capture_output=True, text=True).stdout, flush=True)
"""


def in_one_codex_process(lines, word, *events):
    payloads = [{"session_id": session, "hook_event_name": name} | fields for session, name, fields in events]
    done = subprocess.run(
        [sys.executable, "-c", SERVER, LAUNCHER, word],
        input="\n".join(map(json.dumps, payloads)),
        capture_output=True,
        text=True,
        cwd=lines.root,
        env=lines.env,
    )
    return Answer(done.stdout.splitlines()[-1])


BOUND = ("old", "UserPromptSubmit", {"prompt": "$line billing"})
RESTS = ("old", "Stop", {})


@pytest.mark.parametrize("source", ["clear", "startup"])
def test_a_terminal_ui_of_codex_carries_the_line_through_clear_and_new(lines, source):
    answer = in_one_codex_process(lines, "--no-daemon", BOUND, RESTS, ("new", "SessionStart", {"source": source}))
    assert "The goal of billing" in answer.context


@pytest.mark.parametrize(("word", "before"), [("app-server", [BOUND, RESTS]), ("--no-daemon", [BOUND])])
def test_a_process_that_serves_other_sessions_proves_nothing_so_its_user_is_told(lines, word, before):
    answer = in_one_codex_process(lines, word, *before, ("new", "SessionStart", {"source": "clear"}))
    assert "type `$line billing`" in answer.notice
    assert "The goal of billing" not in answer.context


def copy_of(parent_id):
    return {"type": "assistant", "requestSessionId": parent_id}


def test_a_fork_is_on_its_parents_line(lines, other_process):
    parent = lines.agent("billing")
    lines.agent("search")
    fork = lines.agent(pid=other_process)
    fork.record({"type": "user", "forkedFrom": {"sessionId": parent.id}})
    assert CARRIED in fork.start("fork").notice
    assert "The goal of billing" in fork.prompt("go on").context


def test_a_fork_whose_copy_is_written_late_takes_the_lock_with_its_first_write(lines, other_process):
    parent = lines.agent("billing")
    fork = lines.agent(pid=other_process)
    assert not fork.start("fork").notice
    fork.prompt("go on")
    fork.record(copy_of(parent.id))
    fork.record(copy_of(fork.id))
    assert CARRIED in fork.write("a.txt").notice
    assert [lock["line"] for lock in lines.json("state")["locks"]] == ["billing"]
    assert not fork.stop().notice


def test_a_fork_of_an_unknown_session_is_told_of_recent_lines(lines):
    lines.agent("billing")
    fork = lines.agent()
    fork.record(copy_of("unknown"))
    assert "type `/line billing`" in fork.start("fork").notice
    assert not fork.prompt("go on")


def test_a_fork_of_an_unbound_session_hears_nothing(lines):
    lines.agent("billing")
    parent = lines.agent()
    parent.prompt("hello")
    fork = lines.agent()
    fork.record(copy_of(parent.id))
    assert not fork.start("fork").notice


def test_a_fork_cancels_no_successor(lines):
    parent = lines.agent("billing")
    lines.stub_host("step")
    lines.run("auto", "add", "billing", "--in", "1h")
    fork = lines.agent()
    fork.record(copy_of(parent.id))
    assert "type `/line billing`" in fork.start("fork").notice
    assert lines.json("auto", "list")[0]["status"] == "pending"


def test_a_resumed_session_says_which_line_it_is_on(lines, other_process):
    old = lines.agent("billing")
    old.end()
    assert CARRIED in lines.agent(session=old.id, pid=other_process).start("resume").notice


def test_a_chat_that_wrote_nothing_hears_of_the_handoff_command(lines):
    agent = lines.agent()
    agent.prompt("Let us design it.")
    assert "type /handoff" in agent.reply(310_000).stop().notice
