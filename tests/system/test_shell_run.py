import os
import signal
import subprocess
import sys
import tracemalloc

import psutil
import pytest

from continuity.system import process, shell_run
from continuity.system.supervising import KEPT_BYTES
from tests.support import wait_for

pytestmark = pytest.mark.posix

ENV = {"PATH": os.defpath}
# Each child writes its pid. One is plain, one has left the session, one ignores signals; all hold the pipe.
CHILDREN = """\
sh -c 'echo $$ >> pids; exec sleep 100' &
(setsid sh -c 'echo $$ >> pids; exec sleep 100' &)
sh -c 'trap "" TERM INT; echo $$ >> pids; exec sleep 100' &
until [ "$(cat pids 2>/dev/null | wc -l)" = 3 ]; do sleep 0.02; done
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us a daemon's process")


@pytest.fixture
def run(tmp_path):
    return lambda script, time_limit=60, **options: shell_run.run(script, str(tmp_path), ENV, time_limit, **options)


def children(folder):
    file = folder / "pids"
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


def survivors(folder):
    assert len(children(folder)) == 3
    return list(filter(process.identify, children(folder)))


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("exit 3", 3),
        ("false\ntrue", 1),
        ("false && true\ntrue", 1),
        ("! true\ntrue", 1),
        ("true\n(exit 4) && true\n\n# a comment\ntrue", 4),
        ("true &&\n  false &&\n  true\ntrue", 1),
        ("if true; then\n  false\n  true\nfi", 1),
        ("for code in 1 0; do\n  (exit $code)\ndone", 1),
        ("cat <<END\ntext\nEND\nfalse && true\ntrue", 1),
        ("false\r\ntrue\r\n", 1),
        ("true\nif true; then", 2),
        ("no-such-program\ntrue", 127),
        ("kill -9 $$", 137),
    ],
)
def test_a_script_fails_if_any_line_does(run, script, code):
    ran = run(script)
    assert not ran.passed
    assert ran.code == code


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("false; echo one line", "one line\n"),
        ("false || echo a\necho b >&2", "a\nb\n"),
        ("if false\nthen\n  echo a\nelse\n  echo b\nfi\necho c", "b\nc\n"),
        ("for x in a b\ndo\n  echo $x\ndone", "a\nb\n"),
        ("cat <<'END'\nfalse\n}\n$x\nEND\necho b", "false\n}\n$x\nb\n"),
        ("echo a \\\n  b\necho c # it's \\\necho d", "a b\nc\nd\n"),
        ("echo 'a\nb' |\n  cat", "a\nb\n"),
        ("f()\n{\n  echo a\n}\nf", "a\n"),
        ("case a in\n  a) echo a ;;\nesac", "a\n"),
        ("cd /\nexport A=b\nsh -c 'echo $PWD$A'", "/b\n"),
        ("cat\necho stdin is closed", "stdin is closed\n"),
        ("echo ${HOME-no home} ${LC_CTYPE-no locale}", "no home no locale\n"),
    ],
)
def test_the_shells_constructs_work(run, script, output):
    ran = run(script)
    assert ran.output == output
    assert ran.passed


def test_no_line_runs_twice_or_after_a_failure(run, tmp_path):
    run("echo a >> ran\nfalse\necho b >> ran")
    assert (tmp_path / "ran").read_text() == "a\n"


def test_output_is_safe_to_show(run):
    ran = run(r"printf '\033[1;31mred\033(B\033[0m\r\n\033]0;title\007 1%%\r100%%\n\010\377中'")
    assert ran.output == "red\n100%\n\\u0008中"


@pytest.mark.parametrize("flood", ["yes a line", "cat /dev/zero"])
def test_only_the_end_of_a_flood_is_kept(run, flood):
    tracemalloc.start()
    ran = run(f"{flood} | head -c 50000000; echo the end")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ran.output.endswith("the end\n")
    assert KEPT_BYTES // 2 < len(ran.output) <= KEPT_BYTES
    assert peak < 10 << 20


@linux
def test_the_time_limit_ends_every_child(run, tmp_path):
    ran = run(CHILDREN + "echo waiting\ntrap 'exit 0' INT TERM\nsleep 100", time_limit=3)
    assert ran.timed_out
    assert not ran.passed
    assert "waiting" in ran.output
    assert survivors(tmp_path) == []


@linux
@pytest.mark.parametrize("last", ["true", "trap '' TERM; kill 0"])
def test_children_that_are_left_behind_are_ended(run, tmp_path, last):
    assert run(CHILDREN + last).passed
    assert survivors(tmp_path) == []


@linux
def test_children_end_when_the_caller_is_killed(tmp_path):
    script = "import os, sys; from continuity.system import shell_run; shell_run.run(sys.argv[1], '.', os.environ, 60)"
    with subprocess.Popen([sys.executable, "-c", script, CHILDREN + "sleep 100"], cwd=tmp_path, env=ENV) as caller:
        wait_for(lambda: len(children(tmp_path)) == 3)
        caller.kill()
    assert wait_for(lambda: not survivors(tmp_path))


def test_children_end_when_their_keeper_is_killed(run, tmp_path):
    def kill():
        for shell in children(tmp_path):
            os.kill(psutil.Process(shell).ppid(), signal.SIGKILL)
        return True

    ran = run("echo $$ > pids; sleep 100", on_wait=kill)
    assert ran.code == 137
    assert not process.identify(children(tmp_path)[0])


@linux
def test_a_daemon_that_the_script_ends_leaves_no_zombie(run):
    script = "pid=$(sleep 100 >/dev/null & echo $!)\nkill $pid\nwhile kill -0 $pid; do sleep 0.02; done"
    assert run(script, time_limit=20).passed


def test_the_caller_hears_output_as_it_comes_and_can_stop_it(run):
    heard = []
    ran = run("echo begun; sleep 100", echo=heard.append, on_wait=lambda: not heard)
    assert heard[0] == "begun\n"
    assert ran.stopped
    assert not ran.timed_out
    assert not ran.passed


def test_a_closed_terminal_stops_nothing(run):
    def closed(_):
        raise BrokenPipeError

    assert run("yes | head -c 1000000", echo=closed).passed


def test_a_wrapper_gets_the_whole_script(run):
    assert run("echo $BOX\necho $BOX", wrap=lambda argv: ["env", "BOX=sand", *argv]).output == "sand\nsand\n"


def test_a_missing_wrapper_or_folder_is_a_failure_that_says_so(run, tmp_path):
    assert "no-sandbox" in run("true", wrap=lambda argv: ["no-sandbox", *argv]).output
    assert not shell_run.run("true", str(tmp_path / "gone"), ENV, 60).passed
