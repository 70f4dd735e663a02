"""WorkBuddy's engine with a mock of its scheduler: the desktop app itself cannot run here."""

import json
import re

import pytest

from tests.e2e.relay import Relay, one_step
from tests.harness import Say, conversations


@pytest.fixture
def relay(world, repo):
    return workbuddy_relay(world, repo)


def workbuddy_relay(world, repo):
    host = world.host("codebuddy")
    host.become_workbuddy()
    relay = Relay(world, host, repo, config="language: en\nguard: {handoff_at: 100000}\n", name="workbuddy")
    relay.open_line("计费线", "STEP-a", "STEP-b")
    return relay


def given(request):
    return json.loads(re.findall(r'\{"mode": "create".*?"ACTIVE"\}', request.new)[-1])


def fills_up(relay):
    return [*one_step(relay.repo)[:-1], Say("Full.", context=110_000)]


def test_the_exact_call_is_checked_recorded_and_run(relay, model):
    host = relay.host
    model.script = conversations(
        [
            *fills_up(relay),
            lambda request: host.automation_update(given(request) | {"prompt": given(request)["prompt"] + " Also..."}),
            lambda request: host.automation_update(given(request)),
        ],
        one_step(relay.repo),
    )
    host.run(relay.prompt("计费线"), relay.repo)
    assert "differ from the registered ones" in model.requests[5].new
    [call] = host.automation_calls()
    assert call["scheduleType"] == "once" and call["cwds"] == relay.repo.as_posix() and "memory.md" in call["prompt"]
    assert relay.statuses() == ["delegated"]

    host.run(call["prompt"], relay.repo)
    assert "1. STEP-b" in model.conversations[1][0].text
    assert relay.statuses() == ["finished"]
    host.run(call["prompt"], relay.repo, check=False)
    assert len(model.conversations) == 2


def test_a_cancelled_automation_is_stopped_at_its_prompt(relay, model):
    model.script = conversations([*fills_up(relay), lambda request: relay.host.automation_update(given(request))])
    relay.host.run(relay.prompt("计费线"), relay.repo)
    relay.run("auto", "cancel", "--all")
    requests = len(model.requests)
    relay.host.run(relay.host.automation_calls()[0]["prompt"], relay.repo, check=False)
    assert len(model.requests) == requests and relay.statuses() == ["cancelled"]


@pytest.mark.parametrize(("install", "status"), [([], "manual"), (["--unattended"], "delegated")])
def test_a_session_without_full_access_schedules_nothing_unless_its_user_chose_that(relay, model, install, status):
    def schedules_if_told(request):
        if '"mode": "create"' in request.new:
            return relay.host.automation_update(given(request))
        return Say("Done.")

    relay.run("install", "workbuddy", *install)
    model.script = conversations([*fills_up(relay), schedules_if_told])
    allowed = "--allowedTools=mcp__connector-proxy__automation_update"
    arguments = ("-p", "--permission-mode=acceptEdits", allowed, "--allowedTools=DeferExecuteTool")
    relay.world.run("codebuddy", *arguments, cwd=relay.repo, stdin=relay.prompt("计费线"))
    assert relay.statuses() == [status]
    assert len(relay.host.automation_calls()) == len(install)


def test_it_is_manual_if_the_model_does_not_make_the_call(relay, model):
    model.script = conversations([*fills_up(relay), Say("I would rather not.")])
    relay.host.run(relay.prompt("计费线"), relay.repo)
    assert relay.statuses() == ["manual"] and len(model.requests) == 5
