import os
import signal
import subprocess
import sys
import time

import pytest

from tests.reporting.record import STEPS, check_run
from tests.runner.helpers import configure, held_hop
from tests.support import CONTINUITY, wait_for

FOLLOW = """
import sys
from continuity.cli import common, watch
try:
    watch.follow(common.project(), ["billing"], 0, to_stderr="stderr" in sys.argv)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    watch.follow(common.project(), ["billing"], 0)
"""


class Watching:
    def __init__(self, box, command, stdout):
        self.path = box.folder / "watched"
        with self.path.open("w") as file:
            self.child = subprocess.Popen(command, cwd=box.root, env=box.env, stdout=stdout or file, stderr=file)

    def text(self):
        return self.path.read_text("utf-8")

    def sees(self, words):
        wait_for(lambda: words in self.text())

    def exit_code(self):
        return self.child.wait(30)


@pytest.fixture
def watch(lines):
    started = []

    def start(*arguments, program=(CONTINUITY, "watch"), stdout=None):
        started.append(Watching(lines, [*program, *arguments], stdout))
        return started[-1]

    yield start
    for watching in started:
        watching.child.kill()
        watching.child.wait()


def test_it_ends_at_once_when_nothing_is_active(record):
    record.proved()
    assert record.box.run("watch").stdout == "Nothing is running. `continuity report` says how it went.\n"


def test_piped_it_prints_a_line_for_each_change(record, watch):
    hop = record.start(phase="working", activity="Edit vat.py", after=record.proved(cost_usd=1), tokens=1500)
    watching = watch()
    watching.sees("step 1 of 2 · working: Edit vat.py · this hop 1.5k tokens, earlier $1.00 · check passed")
    record.box.run("handoff", "billing", "--done", "1")
    record.change(hop, phase="checking", closed_steps=STEPS[:1], check="passed", cost_usd=0.5, files=("vat.py",))
    watching.sees("step 1 of 2 · running the check")
    with record.project.db.transaction():
        record.move(hop, "finished")
        successor = record.add(after=hop, due=time.time() + 600, waits_for_reset=True)
    watching.sees("closed: check passed · 1 file · $0.50")
    watching.sees("step 2 of 2 · waits until ")
    watching.sees(f"{time.strftime('%H:%M', time.localtime(successor.due))}, when the usage limit resets")
    watching.sees("earlier $1.50")
    record.move(successor, "cancelled", "cancelled by its user")
    assert watching.exit_code() == 0
    assert watching.text().count("Edit vat.py") == 1
    assert "cancelled: cancelled by its user" in watching.text()


def test_it_follows_a_real_hop_and_leaving_it_stops_nothing(lines, watch):
    configure(lines)
    held_hop(lines)
    left = watch("billing")
    left.sees("step 1 of 2 · working · context 20k of ")
    left.child.send_signal(signal.SIGINT)
    assert left.exit_code() == 130
    watching = watch("billing")
    watching.sees("step 1 of 2 · working")
    (lines.home / "go").touch()
    assert watching.exit_code() == 0
    assert "closed: unchecked" in watching.text()
    assert lines.json("report")["lines"][0]["hops"][0]["closed"] == [STEPS[0]]


def test_it_settles_an_automation_whose_runner_died(record, watch):
    record.add()
    watching = watch()
    watching.sees("step 1 of 2")
    record.kill_runner()
    assert watching.exit_code() == 0
    assert "missed: its runner died before it started" in watching.text()
    assert record.box.rows("automations")[0]["status"] == "missed"


def test_it_outlasts_a_busy_database(record, watch):
    hop = record.start()
    watching = watch()
    watching.sees("working")
    record.project.db.connection.execute("BEGIN EXCLUSIVE")
    record.move(hop, "failed", "the cause")
    time.sleep(2)
    record.project.db.connection.execute("COMMIT")
    assert watching.exit_code() == 0
    assert "the cause" in watching.text()


def test_a_closed_pipe_ends_it_quietly(record, watch):
    record.start()
    reading, writing = os.pipe()
    os.close(reading)
    watching = watch(stdout=writing)
    os.close(writing)
    assert watching.exit_code() == 0
    assert watching.text() == ""


def test_follow_shows_only_its_lines_and_can_be_called_again(record, watch):
    record.start("search")
    hop = record.start()
    watching = watch(program=(sys.executable, "-c", FOLLOW))
    watching.sees(f"running: {STEPS[0]}")
    watching.child.send_signal(signal.SIGINT)
    watching.sees("interrupted")
    record.move(hop, "failed", "the cause")
    assert watching.exit_code() == 0
    assert "the cause" in watching.text()
    assert "search" not in watching.text()


def test_follow_can_leave_stdout_alone(record, watch):
    record.proved()
    watching = watch("stderr", program=(sys.executable, "-c", FOLLOW), stdout=subprocess.DEVNULL)
    assert watching.exit_code() == 0
    assert "closed: check passed" in watching.text()


def test_in_a_terminal_it_is_live_and_gives_the_cursor_back(record, watch):
    pty = pytest.importorskip("pty")
    hop = record.start(activity="Read [red]中继[/red] \x1b[2J", check_before=check_run(False))
    screen, terminal = pty.openpty()
    watching = watch(stdout=terminal)
    seen = b""
    while b"check failing" not in seen:
        seen += os.read(screen, 65536)
    record.move(hop, "failed", "the cause")
    while b"Nothing is running" not in seen:
        seen += os.read(screen, 65536)
    assert watching.exit_code() == 0
    os.close(screen)
    os.close(terminal)
    assert "[red]中继[/red] \\u001b[2J" in seen.decode()
    assert seen.rindex(b"\x1b[?25h") > seen.rindex(b"\x1b[?25l")


def test_a_transcript_that_is_gone_does_not_end_it(record, watch):
    agent = record.box.agent("billing")
    agent.reply(30_000)
    agent.shell("true")
    (session,) = record.box.rows("sessions")
    os.unlink(session["transcript"])
    record.start(session=session["id"])
    watch().sees("step 1 of 2 · working")
