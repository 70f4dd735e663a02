"""The real CodeBuddy on Windows, with PowerShell for its only shell, in code page 936 and a folder like 商店 项目."""

import pytest

from tests.e2e import test_workbuddy
from tests.e2e.relay import Relay, one_step
from tests.harness import Say, Tool, Write, conversations

pytestmark = pytest.mark.windows


def in_git_bash_spelling(path):
    return "/c" + path.as_posix()[2:]


def test_codebuddy_hands_off_and_its_successor_gets_the_state(world, repo):
    host = world.host("codebuddy")
    relay = Relay(world, host, repo, "--unattended", config="language: en\nguard: {handoff_at: 100000}\n")
    relay.open_line("计费线", "STEP-a", "STEP-b", constraints="- 不改税率")
    relay.open_line("网络线", "STEP-other")
    handoff = "continuity handoff 计费线 --done 1 --verify 'Test-Path STEP-b.txt'"
    world.model.script = conversations(
        [
            Tool("PowerShell", {"command": r"Set-Content .continuity\lines\网络线.md x"}),
            Write(in_git_bash_spelling(relay.bundle("网络线")), "x", context=110_000),
            Tool("PowerShell", {"command": f"Set-Content STEP-a.txt done; {handoff}"}),
            Say("Handed off."),
        ],
        one_step(repo),
    )
    host.run(relay.prompt("计费线"), repo)

    assert relay.statuses() == ["finished"]
    first, successor = world.model.conversations
    assert "GOAL-计费线" in first[0].text
    assert "hook blocked this tool call" in first[1].new
    assert "hook blocked this tool call" in first[2].new
    assert "Sealed 计费线" in first[3].new
    assert "GOAL-计费线" in successor[0].text
    assert "不改税率" in successor[0].text
    assert "1. STEP-b" in successor[0].text
    assert "STEP-other" in relay.bundle("网络线").read_text("utf-8")
    assert relay.json("done", "计费线")["closed"] == "checked"


def test_workbuddys_scheduler_continues_the_line(world, repo):
    relay = test_workbuddy.workbuddy_relay(world, repo)
    test_workbuddy.test_the_exact_call_is_checked_recorded_and_run(relay, world.model)
