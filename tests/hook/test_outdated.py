"""Which changes make a handoff outdated, or count as work that no handoff covers."""

import subprocess
import sys
import time

import pytest

from tests.support import wait_for

FULL = 310_000
SERVER = """
import sys, time
while True:
    with open(sys.argv[1], "a") as log:
        log.write("GET /\\n")
    time.sleep(0.005)
"""


@pytest.fixture(params=["dev.log", "requests.txt"])
def log(lines, request):
    """A file that git does not ignore, and that a dev server keeps appending to."""
    path = lines.root / request.param
    with subprocess.Popen([sys.executable, "-c", SERVER, path]) as server:
        wait_for(path.exists)
        yield path
        server.kill()


@pytest.mark.parametrize("staged", ["a.py", "--all"])
def test_a_growing_log_does_not_outdate_a_handoff_or_enter_its_stamp(lines, log, staged):
    agent = lines.agent("billing").reply(FULL)
    agent.write("a.py")
    agent.hand_off()
    agent.shell(f"git add {staged} && git commit -qm Work")
    assert "is handed off" in agent.stop().notice
    assert log.name not in lines.bundle().read_text()
    assert lines.line("billing")["stale"] == []


def test_a_growing_log_is_no_unsaved_work(lines, log):
    agent = lines.agent("billing")
    agent.shell("eval true")
    agent.stop()
    agent.end()
    assert lines.line("billing")["stale"] == []


def test_a_growing_log_hides_no_real_change(lines, log):
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    agent.shell("echo 'rate = 5' > vat.py")
    assert "was last updated: vat.py." in agent.stop().refusal


def test_a_file_once_seen_to_move_by_itself_is_no_work_later(lines):
    lines.write("requests.txt", "1")
    agent = lines.agent("billing")
    agent.shell("eval true")
    lines.write("requests.txt", "2")
    agent.stop()
    agent.shell("echo 3 > requests.txt")
    agent.end()
    assert lines.line("billing")["stale"] == []


def test_what_its_user_types_meanwhile_outdates_nothing(lines):
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    lines.write("vat.py", "rate = 5\n")
    time.sleep(0.05)
    agent.shell("git commit -qam Theirs")
    assert "is handed off" in agent.stop().notice


@pytest.mark.parametrize("output", ["report.xml", "dist/app.$$.js"])
def test_a_builds_output_is_named_once(lines, output):
    lines.write("dist/app.0.js", "")
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    agent.shell(f"echo $$ > {output}")
    assert output.partition("$")[0] in agent.stop().refusal
    agent.hand_off("billing", "Migrate drafts", "Tidy up")
    agent.shell(f"echo $$ > {output}")
    assert "is handed off" in agent.stop().notice
    lines.write("report.xml", "again")
    assert lines.line("billing")["stale"] == []


def test_a_tracked_file_that_keeps_moving_is_named_to_the_user(lines):
    agent = lines.agent("billing").reply(FULL)
    for attempt in range(3):
        agent.hand_off("billing", f"Try {attempt}")
        agent.shell("echo $$ > vat.py")
        answer = agent.stop()
    assert "changed vat.py after its handoff" in answer.notice
    assert "marked stale" in answer.notice
    assert "left no handoff" in lines.line("billing")["stale"][0]


@pytest.mark.parametrize("command", ["git rm -q vat.py", "echo x > vat.py && git commit -qam Late"])
def test_a_deletion_or_a_committed_change_outdates_it(lines, command):
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    agent.shell(command)
    assert "vat.py" in agent.stop().refusal


def test_a_command_that_never_answered_still_counts(lines):
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    agent.before("Bash", {"command": "./generate"})
    lines.write("made.py", "x\n")
    assert "made.py" in agent.stop().refusal
