"""What stops or holds a chain on the real hosts, and the logins that must reach it."""

import threading
import time

import pytest

from tests.e2e.relay import Relay, one_step
from tests.e2e.test_attended import ASKS_FOR_THE_SHELL
from tests.e2e.test_launching import HOURS, usage_limit
from tests.harness import Say, Shell, conversations, turns, wait_until
from tests.harness.hosts import merge_json

LOW_POINT = "guard: {handoff_at: 100000}\n"


def stopped_by(relay, *limit):
    relay.open_line("billing", "s1", "s2")
    assert relay.world.run("continuity", "run", "billing", *limit, cwd=relay.repo, check=False).returncode == 1
    assert relay.statuses() == ["failed"]
    return relay.json("auto", "show", "billing")


def test_the_limit_on_cost_stops_a_hop_in_flight(world, model, claude, repo):
    model.script = lambda request: Shell(f"echo {request.turn}")
    hop = stopped_by(Relay(world, claude, repo), "--max-cost", "0.1")

    assert "--max-cost" in hop["reason"]
    assert hop["cost_usd"] >= 0.1
    assert len(model.requests) < 5


@pytest.mark.parametrize("host", ["claude", "codex"], indirect=True)
def test_the_limit_on_tokens_stops_a_hop_in_flight(world, model, host, repo):
    model.script = turns(Shell("echo 1"), Shell("echo 2"), Shell("tail -f README.md"), Shell("tail -f README.md"))
    hop = stopped_by(Relay(world, host, repo), "--max-tokens", "25000")

    assert "--max-tokens" in hop["reason"]
    assert hop["tokens"] == 30_000


def test_a_chain_waits_for_the_end_of_a_usage_limit(world, model, claude, repo):
    relay = Relay(world, claude, repo)
    relay.open_line("billing", "s1")
    answer, ends = usage_limit(world, "claude", 4 * HOURS)
    model.script = lambda request: answer
    world.env["TZ"] = "UTC"
    relay.run("run", "billing", "--hops", "1", "--detach")
    wait_until(lambda: len(relay.json("auto", "list")) == 2)

    times = [time.strftime("limit to end at %H:%M", time.gmtime(ends + late)) for late in (0, 60, 120)]
    shown = relay.run("auto", "list")
    assert any(words in shown for words in times), shown
    model.script = turns(*one_step(repo))
    relay.run("auto", "resume")
    assert relay.statuses() == ["failed", "finished"]


@pytest.fixture(params=["claude", "gemini"])
def secretive(request, world):
    """A host that keeps its login from hooks."""
    host = world.host(request.param)
    if host.name == "claude":
        world.env["CLAUDE_CODE_OAUTH_TOKEN"] = world.env.pop("ANTHROPIC_API_KEY")
    else:
        merge_json(host.folder / "settings.json", {"security": {"environmentVariableRedaction": {"enabled": True}}})
    return host


def test_a_login_reaches_every_hop_of_a_run(world, model, secretive, repo):
    relay = Relay(world, secretive, repo)
    relay.open_line("billing", "s1", "s2")
    model.script = turns(*one_step(repo))
    relay.run("run", "billing")

    assert relay.statuses() == ["finished", "finished"]


def test_a_login_reaches_the_successor_that_a_hook_starts(world, model, secretive, repo):
    relay = Relay(world, secretive, repo, "--unattended", config=LOW_POINT)
    relay.open_line("billing", "s1", "s2")
    model.script = conversations([*one_step(repo)[:-1], Say("Handed off.", context=110_000)], one_step(repo))
    secretive.run(relay.prompt("billing"), repo)

    assert relay.statuses() == ["finished"], relay.run("auto", "list")


def test_a_tmux_hop_notifies_on_a_dialog_but_not_while_it_works(world, model, claude, repo):
    told, answered = world.home / "told", threading.Event()
    world.env["CLAUDE_CODE_OAUTH_TOKEN"] = world.env.pop("ANTHROPIC_API_KEY")
    relay = Relay(world, claude, repo, config=LOW_POINT + "automation: {delay: 0s, notify: 'cat >> told'}")
    relay.open_line("billing", "s1", "s2")

    def thinks(request):
        time.sleep(13)  # longer than a screen may stand still
        answered.set()
        return Shell("python3 -c pass")

    model.script = conversations([*one_step(repo)[:-1], Say("Handed off.", context=110_000)], [thinks])
    claude.terminal(repo, *ASKS_FOR_THE_SHELL).type(relay.prompt("billing").strip())

    assert answered.wait(120), relay.run("auto", "list")
    assert not told.exists()
    wait_until(lambda: told.exists() and told.read_text(), 60)
    assert told.read_text() == "continuity: billing running: it waits for you in its tmux window\n"
