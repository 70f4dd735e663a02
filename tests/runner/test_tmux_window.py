"""Whether a user sees the window of a hop."""

import subprocess

import pytest

from tests.runner.helpers import configure, held_hop
from tests.support import wait_for

WAITS = "it waits for you in its tmux window"


@pytest.fixture
def ask(relay, tmux):
    def ask(*words):
        done = subprocess.run([*tmux, *words], env=relay.env, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    configure(relay, "launcher: tmux")
    relay.env["TMUX_PANE"] = ask("display-message", "-p", "#{pane_id}")
    return ask


def test_it_comes_to_the_front_in_place_of_its_predecessor(relay, ask):
    held_hop(relay)
    assert ask("display-message", "-p", "#{window_name}") == "billing"


def test_it_takes_no_keys_from_other_work(relay, ask):
    ask("new-window", "-n", "editor", "sleep 300")
    held_hop(relay)
    assert ask("display-message", "-p", "#{window_name}") == "editor"


def test_the_user_is_taken_along_a_chain(relay, ask):
    relay.stub_host("step")
    stub = relay.bin / "claude"
    stub.write_text(stub.read_text().replace("exec ", "") + "exec sleep 300\n")  # a real one keeps its window
    relay.run("auto", "add", "billing", "--until-done")
    wait_for(lambda: len(relay.journal("handed")) == 3, 90)
    last = relay.rows("automations")[2]
    assert ask("display-message", "-p", "#{pane_id}") == last["pane"]


def test_every_view_says_that_it_waits_on_a_dialog(relay, ask):
    held_hop(relay)
    wait_for(lambda: WAITS in relay.run("state").stdout, 60)
    [need] = relay.json("report")["lines"][0]["needs"]
    assert WAITS in need["text"]
    assert need["command"] == f"tmux switch-client -t {ask('display-message', '-p', '#{pane_id}')}"

    with subprocess.Popen(["continuity", "watch"], cwd=relay.root, env=relay.env, stdout=subprocess.PIPE) as watch:
        try:
            assert any(WAITS.encode() in row for row in watch.stdout)
        finally:
            watch.kill()
