"""A tree so large that `git status` outlasts a hook's patience."""

import shutil

import pytest


@pytest.fixture
def huge(lines):
    """While ~/slow exists, a status fails as one that we stopped waiting for does, and is counted there."""
    slow = '"$HOME/slow"'
    script = f'case "$*" in *" status "*) test -e {slow} && echo >> {slow} && exit 1;; esac'
    (lines.bin / "git").unlink()
    lines.write(lines.bin / "git", f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n').chmod(0o755)
    return lines


@pytest.mark.parametrize("slow_at", ["handoff", "stop", "both"])
def test_a_good_handoff_is_accepted_and_its_branch_recorded(huge, slow_at):
    agent, slow = huge.agent("billing").reply(310_000), huge.home / "slow"
    agent.write("a.txt")
    if slow_at != "stop":
        slow.touch()
    agent.hand_off()
    slow.unlink() if slow_at == "handoff" else slow.write_text("")
    answer = agent.stop()
    assert not answer.refusal and "is handed off" in answer.notice
    assert huge.rows("automations")[0]["branches"] == {".": "main"}
    assert slow_at == "handoff" or len(slow.read_text()) <= 2


def test_an_edit_after_the_handoff_is_still_noticed(huge):
    (huge.home / "slow").touch()
    agent = huge.agent("billing").reply(310_000)
    agent.hand_off()
    agent.write("a.txt")
    assert "cannot end yet" in agent.stop().refusal
