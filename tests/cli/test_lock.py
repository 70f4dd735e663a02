import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.support import CONTINUITY, wait_for

UNTIL_TOLD = "touch started; while ! test -e finish; do sleep 0.02; done"


def owners(project):
    return [lock["owner"] for lock in project.json("lock", "status")["locks"]]


@contextmanager
def started(project, *arguments, env=None, **options):
    """Whatever is left of it is ended afterwards."""
    options |= {"cwd": project.root, "env": env or project.env, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([CONTINUITY, "lock", *arguments], start_new_session=True, **options) as command:
        try:
            yield command
        finally:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)


@contextmanager
def running(project, script=UNTIL_TOLD, **options):
    with started(project, "run", "billing", "--", "sh", "-c", script, **options) as command:
        wait_for((project.root / "started").exists)
        wait_for(lambda: project.rows("leases")[0]["process"]["pid"] != command.pid)
        yield command


def test_only_a_named_owner_renews(lines):
    lines.run("lock", "acquire", "billing")
    assert lines.json("lock", "acquire", "billing", code=75)["reason"] == "lock_busy"
    lines.run("lock", "release")
    lines.run("lock", "acquire", "billing", "--owner", "deploy", "--for", "1m")
    assert "5 h left" in lines.run("lock", "acquire", "billing", "--owner", "deploy", "--for", "330m").stdout
    assert "billing (deploy)" in lines.run("lock", "acquire", "search", "--owner", "deploy", code=75).stderr


def test_waiting_ends_at_a_release_a_lapse_or_its_limit(lines):
    lines.run("lock", "acquire", "billing", "--owner", "first")
    lines.run("lock", "acquire", "search", "--wait", "0.2s", code=75)
    with started(lines, "acquire", "search", "--owner", "second", "--wait", "30s", "--for", "0.5s") as waiter:
        with pytest.raises(subprocess.TimeoutExpired):
            waiter.wait(0.5)
        lines.run("lock", "release", "--owner", "first")
        assert waiter.wait(30) == 0
    lines.run("lock", "acquire", "billing", "--owner", "third", "--wait", "30s")
    assert owners(lines) == ["third"]


def test_release_needs_the_owner_or_force(lines):
    assert lines.json("lock", "release")["status"] == "free"
    lines.run("lock", "acquire", "billing", "--owner", "the deploy")
    for wrong in ([], ["--owner", "backup"]):
        assert "release --owner 'the deploy'" in lines.run("lock", "release", *wrong, code=1).stderr
    lines.run("lock", "acquire", "search", "--owner", "elsewhere", cwd=lines.worktree())
    assert lines.json("lock", "release", "--force")["status"] == "released" and owners(lines) == ["elsewhere"]
    lines.agent("billing").write("a.txt")
    assert "release --force" in lines.run("lock", "release", code=1).stderr


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 3"], 3),
        (["sh", "-c", "kill $$"], -15),
        (["nowhere"], 127),
        (["./vat.py"], 126),
    ],
)
def test_run_passes_back_how_its_command_ended(lines, command, code):
    lines.run("lock", "run", "billing", "--", *command, code=code)
    assert lines.rows("leases") == []


def test_run_starts_nothing_while_the_lock_is_busy(lines):
    with running(lines):
        lines.run("lock", "run", "billing", "--", "touch", "ran", code=75)
    assert not (lines.root / "ran").exists()


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP"])
def test_run_passes_a_signal_on_and_waits_for_the_clean_up(lines, name):
    number = getattr(signal, f"SIG{name}")
    script = f"trap 'exit 7' {name}; {UNTIL_TOLD}"
    with running(lines, script, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as command:
        command.send_signal(number)
        assert command.wait(30) == 7 and lines.rows("leases") == []


def test_a_command_under_nohup_still_ignores_a_hangup(lines):
    with running(lines, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as command:
        os.killpg(command.pid, signal.SIGHUP)
        lines.write("finish", "")
        assert command.wait(30) == 0


def test_when_run_is_killed_the_lock_lasts_as_long_as_its_command(lines):
    with running(lines) as command:
        command.kill()
        command.wait()
        lines.run("lock", "acquire", "search", code=75)
        lines.write("finish", "")
        wait_for(lambda: not owners(lines))


def test_an_agent_started_under_run_works_on_that_line_only(lines):
    with running(lines):
        [owner] = owners(lines)
        assert lines.agent("billing").write("a.txt").refusal
        lines.env["CONTINUITY_LEASE"] = owner
        agent = lines.agent("billing")
        assert not agent.write("a.txt") and not lines.agent().write("b.txt")
        assert "held by billing" in lines.agent("search").write("a.txt").refusal
        lines.run("lock", "acquire", "billing", "--owner", "no-hooks")
        lines.run("lock", "release", "--owner", "no-hooks")
        agent.stop()
        assert owners(lines) == [owner]


def test_run_gives_its_command_its_owner(lines):
    script = 'continuity lock run billing -- true && continuity lock status && echo "$CONTINUITY_LEASE"'
    status, owner = lines.run("lock", "run", "billing", "--", "sh", "-c", script).stdout.splitlines()
    assert f"billing ({owner})" in status


def test_a_run_that_an_agent_left_in_the_background_outlasts_its_turn(lines):
    agent = lines.agent("billing")
    agent.write("a.txt")
    with running(lines, env=agent.env) as command:
        assert not agent.write("b.txt")
        agent.stop()
        lines.run("lock", "acquire", "search", code=75)
        lines.write("finish", "")
        assert command.wait(30) == 0 and owners(lines) == []
