import shlex
import sys
from pathlib import Path

import pytest

from tests.runner.helpers import configure, hanging_hop, held_hop, kill, run, statuses
from tests.support import wait_for


def test_each_change_of_status_is_logged(relay):
    run(relay, "step")
    changes = [(row["before"], row["after"]) for row in relay.rows("transitions")]
    assert changes == [(None, "pending"), ("pending", "running"), ("running", "finished")]


@pytest.mark.parametrize("sealed", [False, True])
def test_a_full_hop_that_handed_off_before_a_restart_gets_its_successor(relay, sealed):
    hop, _ = hanging_hop(relay, until_done=False)
    inside = relay.inside(hop).reply(400_000)
    inside.hand_off("billing", "s2", "s3")
    if sealed:
        inside.shell("continuity handoff billing")
    kill(hop["runner"])
    kill(hop["process"])
    assert "missed" in relay.run("state").stdout
    relay.stub_host("step")
    assert len(relay.json("auto", "resume")) == 1
    assert statuses(relay.settled()) == ["finished", "finished"]
    assert [entry["step"] for entry in relay.journal("given")] == ["s1", "s2"]


def test_a_tmux_hop_that_is_moved_to_another_line_is_concluded(relay, tmux):
    configure(relay, "launcher: tmux")
    relay.open_line("search")
    hop = held_hop(relay)
    relay.inside(hop).bind("search")
    wait_for(lambda: statuses(relay.json("auto", "list")) == ["cancelled"])
    assert relay.json("state")["locks"] == []
    assert relay.json("auto", "add", "billing", "--in", "1h")["status"] == "pending"


@pytest.mark.parametrize(
    "command",
    [
        "continuity auto add search",
        f"{shlex.quote(sys.executable)} -P -m continuity auto add search",
        "c=continuity; cd /; $c -C $CLAUDE_PROJECT_DIR auto resume",
        "continuity install claude",
        "continuity uninstall",
    ],
)
def test_a_hop_cannot_run_a_persons_command_however_it_spells_it(relay, command):
    relay.open_line("search")
    hop = held_hop(relay)
    assert "for the user" in relay.inside(hop).output(command)
    assert len(relay.rows("automations")) == 1


def test_a_hop_is_known_without_its_environment(relay):
    relay.open_line("search")
    relay.write(relay.home / "script", f"env -i HOME=$HOME PATH=$PATH continuity auto add search 2>{relay.home}/said")
    run(relay, "script")
    assert "for the user" in (relay.home / "said").read_text()


def test_a_person_who_has_taken_a_hop_over_may_run_them(relay, live_agent):
    relay.open_line("search")
    inside = relay.inside(held_hop(relay))
    inside.env["CLAUDE_PID"] = live_agent().env["CLAUDE_PID"]
    inside.prompt("Queue the other line too.")
    assert "pending" in inside.output("continuity auto add search --in 1h")


def test_with_the_lock_not_enforced_no_write_is_refused(relay):
    relay.write(".continuity/config.yaml", "lock: {enforce: false}\n")
    relay.run("lock", "acquire", "billing", "--owner", "deploy")
    agent = relay.agent("billing")
    assert not agent.write("a.txt").refusal
    assert not agent.hand_off("billing", "s2", "s3").refusal
    assert not agent.stop().refusal
    assert relay.line("billing")["sealed"]


@pytest.mark.parametrize("edited_by_its_user_too", [False, True])
def test_a_cancelled_hops_unsealed_edit_does_not_pass_for_its_users(relay, edited_by_its_user_too):
    hop = held_hop(relay)
    relay.inside(hop).hand_off("billing", "s3")
    if edited_by_its_user_too:
        relay.write(relay.bundle(), relay.bundle().read_text() + "- mine\n")
    relay.run("auto", "cancel", hop["id"])
    [cancelled] = relay.settled()
    if edited_by_its_user_too:
        assert relay.line("billing")["next"] == ["s3", "mine"]
    else:
        assert relay.line("billing")["next"] == ["s1", "s2", "s3"]
        assert Path(cancelled["reason"].rpartition(" ")[2]).read_text().endswith("## Next\n- s3\n")


def test_a_hop_that_is_cancelled_after_a_restart_can_be_undone(relay):
    hop, _ = hanging_hop(relay)
    kill(hop["runner"])
    kill(hop["process"])
    relay.run("auto", "cancel", hop["id"])
    relay.run("auto", "undo", hop["id"])
    assert not (relay.root / "billing.work").exists()


def test_a_hop_whose_first_hook_outlives_its_host_and_runner_can_be_resumed(relay):
    relay.stub_host("step")
    relay.write(relay.bin / "claude", "#!/bin/sh\nexec sleep 300\n")
    relay.run("auto", "add", "billing")
    wait_for(lambda: relay.rows("automations")[0].get("process"))
    [hop] = relay.rows("automations")
    kill(hop["runner"])
    kill(hop["process"])
    assert "s1" in relay.agent(attended=False).prompt(f"(continuity automation {hop['id']})").context
    assert "`continuity auto resume`" in relay.run("state").stdout
