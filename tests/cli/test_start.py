"""`start` on a real pseudo-terminal, with a stub host that fires the real hooks."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys

import pytest

from continuity.system import process, process_tree
from tests.support import CHECKOUT, wait_for

termios = pytest.importorskip("termios")

HANDS_OFF = "handed_off()"
QUITS = "stop(bound())"
WORKS_ON = "s = bound(); s.hand_off(); s.write('late.txt')"
WAITS = "import time; print('WAITING', flush=True); time.sleep(120)"
OWN_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Screen:
    def __init__(self, project, argv):
        self.master, self.slave = os.openpty()
        command = [sys.executable, "-c", OWN_TERMINAL, *argv]
        self.process = subprocess.Popen(command, stdin=self.slave, cwd=project.root, env=project.env)
        self.identity = process.identify(self.process.pid)
        self.seen = b""

    @property
    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 4096)
        return self.seen.decode(errors="replace")

    def wait_for(self, words):
        wait_for(lambda: words in self.text, 60)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def status(self):
        wait_for(lambda: self.text is not None and self.process.poll() is not None, 90)
        return self.process.returncode

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        process_tree.end(list(filter(None, [self.identity])), patience=0.2)
        self.process.wait()
        for descriptor in filter(None, (self.master, self.slave)):
            os.close(descriptor)


@pytest.fixture
def start(lines):
    """Takes what each session does, and what to run."""
    command = shlex.join([sys.executable, "-S", str(CHECKOUT / "tests" / "stub_terminal_host.py")])
    lines.write(lines.bin / "claude", f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)
    screens = []

    def start(*sessions, typed="continuity start billing"):
        lines.write(lines.home / "sessions", json.dumps(sessions))
        screens.append(Screen(lines, shlex.split(typed)))
        return screens[-1]

    yield start
    for screen in screens:
        screen.close()


def opened(lines):
    return len(lines.journal("start"))


@pytest.mark.parametrize(
    "session",
    [
        pytest.param(HANDS_OFF, id="asked for"),
        pytest.param("s = bound(); s.shell('continuity handoff billing --done 1'); stop(s)", id="by command"),
        pytest.param("s = bound().reply(400_000); s.stop(); s.hand_off(); stop(s)", id="by the guard"),
        pytest.param("s = handed_off(); s.prompt('why?'); stop(s.reply(400_000))", id="still good when full"),
        pytest.param("s = handed_off(); s.prompt('/handoff'); s.hand_off('billing', 'B'); stop(s)", id="again"),
        pytest.param("bound().end(); s = new_session('clear'); s.prompt('go'); s.hand_off(); stop(s)", id="cleared"),
        pytest.param(f"{WORKS_ON}; assert s.stop().refusal; s.hand_off(); stop(s)", id="brought up to date"),
        pytest.param(
            "s = Agent(dict(os.environ), '.'); s.prompt(sys.argv[1]); s.hand_off(); stop(s); s.start()",
            id="its start announced late",
        ),
        pytest.param(f"{HANDS_OFF}; sys.exit(130)", id="quit by Ctrl-C"),
    ],
)
def test_a_handoff_and_a_quit_open_one_successor_on_the_same_terms(lines, start, session):
    lines.run("install", "claude", "--unattended")
    lines.env["TMUX"] = "/no/such/socket,0,0"
    screen = start(session, QUITS, typed="continuity start billing -- --allowedTools Bash 'two words'")

    assert screen.status() == 0
    assert "Type /exit, and its next session opens here." in screen.text
    first, second = lines.journal("start")
    assert first["argv"][1:] == second["argv"][1:] == ["--allowedTools", "Bash", "two words"]
    assert "continuity state --line billing" in second["argv"][0]
    assert lines.json("auto", "list") == []


@pytest.mark.parametrize(
    ("session", "told"),
    [
        (QUITS, "did not end with a handoff"),
        ("s = bound(); s.write('a.txt'); stop(s)", "did not end with a handoff"),
        ("s = handed_off(); print(s.prompt('one more thing').notice); stop(s)", "quitting opens no successor"),
        ("handed_off().prompt('interrupted before its end')", "did not end with a handoff"),
        ("handed_off().write('in-the-background.txt')", "did not end with a handoff"),
        (f"{WORKS_ON}; s.stop(); s.stop(); stop(s)", "changed late.txt after its handoff"),
        ("handed_off().end(); new_session('clear')", "did not end with a handoff"),
        ("s = handed_off(); s.prompt('/line -'); stop(s)", "on no line"),
        ("s = bound(); s.shell('continuity handoff billing --done 1 --done 2'); stop(s)", "continuity done billing"),
        ("s = bound(); s.shell('continuity handoff billing --ask Which?'); stop(s)", "continuity answer billing"),
        ("pass", "no hook of ours ran"),
    ],
)
def test_what_starts_nothing(lines, start, session, told):
    screen = start(session, QUITS)
    assert screen.status() == 0
    assert told in screen.text
    assert "No successor opens" in screen.text
    assert opened(lines) == 1


@pytest.mark.parametrize(
    ("session", "status"),
    [("sys.exit(3)", 3), (f"{HANDS_OFF}; sys.exit(1)", 1), (f"{HANDS_OFF}; os.kill(os.getpid(), 9)", 137)],
)
def test_a_host_that_fails_is_not_started_again(lines, start, session, status):
    screen = start(f"import tty; tty.setraw(0); {session}", QUITS)
    assert screen.status() == status
    assert f"ended with status {status}" in screen.text
    assert opened(lines) == 1
    assert termios.tcgetattr(screen.slave)[3] & termios.ECHO


def test_an_earlier_handoff_opens_no_second_successor(lines, start):
    assert start(HANDS_OFF, "pass", QUITS).status() == 0
    assert opened(lines) == 2


def test_the_successor_is_on_the_line_that_was_handed_off(lines, start):
    session = "s = bound(); s.prompt('/line search'); s.hand_off('search'); stop(s)"
    assert start(session, QUITS).status() == 0
    assert "--line search" in lines.journal("start")[1]["argv"][0]


def test_a_session_that_the_agent_starts_is_not_under_it(lines, start):
    inner = (
        f"import os, sys; sys.path.insert(0, {str(CHECKOUT / 'tests')!r}); from agent import Agent; "
        "a = Agent(dict(os.environ), '.'); a.start(); a.bind('search').hand_off('search'); print(a.stop().notice)"
    )
    run_inner = f"import subprocess; subprocess.run([sys.executable, '-c', {inner!r}], start_new_session=True)"
    screen = start(f"{QUITS}; {run_inner}", QUITS)
    assert screen.status() == 0
    assert "sealed the bundle of search" in screen.text
    assert opened(lines) == 1


def test_ctrl_c_between_sessions_stops_for_the_day(lines, start):
    screen = start(HANDS_OFF, QUITS)
    screen.wait_for("Ctrl-C stops here")
    screen.type("\x03")
    assert screen.status() == 0
    assert "`continuity start billing` goes on" in screen.text
    assert opened(lines) == 1


def test_ctrl_c_in_a_session_is_the_hosts(lines, start):
    handler = "import signal; signal.signal(2, lambda *_: (handed_off(), sys.exit()))"
    screen = start(f"{handler}; {WAITS}", QUITS)
    screen.wait_for("WAITING")
    screen.type("\x03")
    assert screen.status() == 0
    assert opened(lines) == 2


@pytest.mark.parametrize("suspend", ["os.kill(0, signal.SIGTSTP)", "os.kill(os.getpid(), signal.SIGSTOP)"])
def test_a_suspended_host_gives_the_shell_back_until_fg(lines, start, suspend):
    screen = start(f"import signal; {suspend}; {HANDS_OFF}", "print('SECOND')", typed="bash --norc -i")
    screen.type("continuity start billing\n")
    screen.wait_for("Stopped")
    screen.type("fg\n")
    screen.wait_for("SECOND")
    assert screen.text.count("Stopped") == 1


@pytest.mark.parametrize("end", [Screen.hang_up, lambda screen: screen.process.send_signal(signal.SIGTERM)])
def test_a_closed_terminal_or_a_kill_ends_it_all(lines, start, end):
    screen = start(f"{HANDS_OFF}; {WAITS}", QUITS)
    screen.wait_for("WAITING")
    host = process.identify(lines.journal("start")[0]["pid"])
    end(screen)
    assert screen.process.wait(30) != 0
    wait_for(lambda: not process.is_alive(host))
    assert opened(lines) == 1


def test_it_opens_in_the_lines_worktree_and_installs_hooks(lines, start):
    side = lines.worktree()
    lines.run("handoff", "billing", "--add", "In the worktree", cwd=side)
    screen = start(QUITS)
    assert screen.status() == 0
    assert "Installed hooks for claude" in screen.text
    assert lines.journal("start")[0]["cwd"] == str(side)


@pytest.mark.parametrize(
    ("before", "typed", "told"),
    [
        ("", "nowhere", "No line is named"),
        ("install claude gemini", "billing", "Add --host with one of: claude, gemini"),
        ("", "billing --host codex", "`codex` is not on PATH"),
        ("", "billing --host workbuddy", "`/line billing`"),
        ("", "billing -- --continue", "With --continue"),
        ("", "billing -- --resume=abc", "With --resume"),
        ("", "billing -- --system-prompt=…", "Put it in place of the …"),
        ("", "billing -- -p", "With --print"),
        ("", "billing -- 'a prompt'", "a prompt"),
        ("handoff billing --done 1 --done 2", "billing", "has no open step"),
        ("done billing --force", "billing", "is done"),
    ],
)
def test_what_it_refuses(lines, start, before, typed, told):
    if before:
        lines.run(*before.split())
    screen = start(QUITS, typed=f"continuity start {typed}")
    assert screen.status() == 1
    assert told in screen.text
    assert opened(lines) == 0


def test_it_refuses_a_host_that_would_not_wait_to_be_trusted(lines, start):
    (lines.bin / "gemini").symlink_to(lines.bin / "claude")
    screen = start(QUITS, typed="continuity start billing --host gemini")
    assert screen.status() == 1
    assert "start `gemini` here and trust it" in screen.text
    assert opened(lines) == 0


def test_it_refuses_hooks_that_are_switched_off(lines, start):
    lines.run("install", "claude")
    lines.write(".claude/settings.json", '{"disableAllHooks": true}')
    screen = start(QUITS)
    assert screen.status() == 1
    assert "Nothing would guard a session" in screen.text


def test_it_leaves_a_waiting_automation_alone(lines, start):
    lines.run("install", "claude")
    lines.run("auto", "add", "billing", "--in", "1h")
    screen = start(QUITS)
    assert screen.status() == 1
    assert "continuity auto cancel" in screen.text


def test_it_needs_a_persons_terminal(lines, start):
    assert lines.run("start", "billing", code=1).stderr.startswith("continuity: `start` needs a terminal")
    screen = start(QUITS, typed="env GEMINI_CLI=1 continuity start billing")
    assert screen.status() == 1
    assert opened(lines) == 0


def test_state_advises_it_at_a_terminal(lines, start):
    screen = start(typed="continuity state")
    assert screen.status() == 0
    assert "`continuity start billing`" in screen.text


def test_an_answer_given_in_the_session_opens_no_successor(lines, start):
    lines.run("handoff", "billing", "--ask", "Which one?")
    screen = start("s = bound(); s.prompt('the second'); s.shell('continuity answer billing the second'); stop(s)")
    screen.wait_for("No successor opens: the session did not end with a handoff.")
    assert lines.line("billing")["status"] == "open"
