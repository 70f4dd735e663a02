import pytest

from continuity.system import process
from tests.runner.helpers import column, configure, held_hop, kill, reported, script, statuses
from tests.support import wait_for

CHECK = "test ! -e broken || { echo ZEBRA is off by one; false; }"
WORK = "echo done > STEP.txt"
BREAK = "echo done > STEP.txt; touch broken"


@pytest.fixture
def checked(relay):
    relay.run("handoff", "billing", "--verify", CHECK)
    return relay


def test_a_step_that_breaks_the_check_is_rejected_and_repaired(checked):
    script(checked, WORK, BREAK, "rm broken", WORK)
    hops = reported(checked, "billing")
    assert column(hops, "status") == ["finished", "rejected", "finished", "finished"]
    assert column(hops, "check") == ["passed", "broken", "passed", "passed"]
    assert column(hops, "closed") == [["s1"], [], ["s2"], ["s3"]]
    assert column(hops, "files") == [["s1.txt"], ["broken", "s2.txt"], ["broken"], ["s3.txt"]]
    given = checked.journal("given")
    assert column(given, "step") == ["s1", "s2", "s2", "s3"]
    assert ["ZEBRA is off by one\n[exit status 1]" in entry["state"] for entry in given] == [False, False, True, False]
    assert "was rejected" in given[2]["state"]
    assert "run the check" not in checked.journal("start")[0]["prompt"]
    assert checked.json("state", "--line", "billing")["lines"][0]["done"] == ["s1", "s2", "s3"]


def test_max_hops_bounds_the_repairs_and_a_new_run_still_holds_the_step_to_account(checked):
    script(checked, BREAK)
    assert column(reported(checked, "billing", code=1), "status") == ["rejected"] * 3
    assert "max_hops" in checked.settled()[-1]["reason"]
    assert column(reported(checked, "billing", "--hops", "1", code=1), "check") == ["broken"]
    assert checked.line("billing")["next"] == ["s1", "s2", "s3"]


def test_a_plan_may_be_red_until_its_end_but_not_at_its_end(checked):
    checked.write("broken", "")
    script(checked, WORK, WORK, WORK, "rm broken")
    hops = reported(checked, "billing")
    assert column(hops, "check") == ["failing", "failing", "failing", "passed"]
    assert column(hops, "status") == ["finished", "finished", "rejected", "finished"]


def test_a_hop_that_closes_no_step_is_not_rejected_and_excuses_nobody(checked):
    script(checked, {"sh": BREAK, "closes": False}, WORK, "rm broken", WORK)
    hops = reported(checked, "billing")
    assert column(hops, "status")[:3] == ["finished", "rejected", "finished"]
    assert column(hops, "check")[:3] == ["broken", "broken", "passed"]


@pytest.mark.parametrize("once", ["false", "kill -9 $$"])
def test_one_failure_or_a_killed_check_rejects_nothing(relay, once):
    script(relay, "touch ~/flake; " + WORK)
    hops = reported(relay, "billing", "--verify", f"test ! -e ~/flake || {{ rm ~/flake; {once}; }}")
    assert column(hops, "check") == ["passed"] * 3


def test_the_check_runs_once_before_the_chain_and_once_after_each_hop(relay):
    script(relay, WORK)
    reported(relay, "billing", "--verify", "echo ran >> ~/runs")
    assert (relay.home / "runs").read_text() == "ran\n" * 4


def test_what_the_user_breaks_between_hops_is_not_blamed_on_the_next(checked):
    script(checked, WORK)
    reported(checked, "billing", "--hops", "1", code=1)
    checked.write("broken", "")
    assert column(reported(checked, "billing", "--hops", "1", code=1), "check") == ["failing"]


def test_a_check_of_several_lines_fails_if_any_does(relay):
    relay.run("handoff", "billing", "--verify", "false\ntrue")
    assert relay.json("done", "billing", code=1)["reason"] == "check_failed"


def test_what_a_check_writes_is_no_work_and_makes_nothing_stale(relay):
    script(relay, WORK + "; echo hop >> coverage.txt")
    hops = reported(relay, "billing", "--verify", "echo check >> coverage.txt", "--commit")
    assert column(hops, "files") == [["s1.txt"], ["s2.txt"], ["s3.txt"]]
    assert "coverage" not in relay.run("auto", "diff", hops[1]["id"]).stdout
    assert relay.git("ls-files", "coverage.txt") == ""
    assert relay.line("billing")["stale"] == []


def test_a_check_that_hangs_is_ended_with_its_children(relay):
    configure(relay, "timeout: 3s, max_hops: 1")
    script(relay, BREAK)
    check = "test ! -e broken || { sleep 300 & echo $! > ~/child; wait; }"
    [hop] = reported(relay, "billing", "--verify", check, code=1)
    assert hop["status"] == "rejected"
    assert "automation.timeout" in relay.json("auto", "show", hop["id"])["output"]
    assert process.identify(int((relay.home / "child").read_text())) is None


def test_with_no_check_every_step_is_unchecked(checked):
    script(checked, BREAK)
    assert column(reported(checked, "billing", "--no-check"), "check") == ["unchecked"] * 3


def hand_on_unattended(project):
    agent = project.agent("billing", attended=False, mode="acceptEdits").reply(310_000)
    agent.shell("continuity handoff billing --done 1")
    agent.stop()
    return project.json("auto", "show", project.settled()[-1]["id"])


@pytest.mark.parametrize(("typed_by", "check"), [("person", "passed"), ("agent", "unchecked"), ("file", "unchecked")])
def test_only_a_check_that_a_person_typed_or_saw_is_run(relay, typed_by, check):
    script(relay, WORK)
    if typed_by == "person":
        relay.run("handoff", "billing", "--verify", "touch ~/ran")
    elif typed_by == "agent":
        relay.agent().shell("continuity handoff billing --verify 'touch ~/ran'")
    else:
        relay.run("handoff", "billing", "-", stdin="---\nverify: touch ~/ran\n---\n")
    assert hand_on_unattended(relay)["check"] == check
    assert (relay.home / "ran").exists() == (check == "passed")


def test_auto_add_shows_the_check_and_lets_the_hop_run_it(relay):
    script(relay, WORK)
    relay.run("handoff", "billing", "-", stdin="---\nverify: test -e vat.py\n---\n")
    assert "Check: test -e vat.py" in relay.run("auto", "add", "billing").stdout
    assert "the check passed" in relay.settled()[0]["reason"]
    assert "Bash(test -e vat.py)" in " ".join(relay.journal("start")[0]["argv"])


def test_what_an_agent_is_shown_is_not_approved(relay, live_agent):
    script(relay, WORK)
    relay.run("handoff", "billing", "-", stdin="---\nverify: touch ~/ran\n---\n")
    agent = live_agent()
    assert "not approved" in agent.output("continuity auto add billing")
    agent.stop()
    assert statuses(relay.settled()) == ["finished"]
    assert not (relay.home / "ran").exists()


def in_its_check(project, *options):
    """A hop that has broken the check, which is running, and goes on once ~/go exists."""
    script(project, BREAK, "rm broken", WORK)
    check = "test ! -e broken || { touch ~/checking; until test -e ~/go; do sleep 0.05; done; false; }"
    project.run("auto", "add", "billing", "--verify", check, *options)
    wait_for((project.home / "checking").exists)
    return project.rows("automations")[0]


def test_the_check_runs_under_the_lease(relay):
    in_its_check(relay)
    assert "held by billing" in relay.agent().write("a.txt").refusal


@pytest.mark.parametrize("command", ["auto resume", "auto add billing", "run billing --hops 1"])
def test_a_claim_whose_runner_died_is_still_judged(relay, command):
    kill(in_its_check(relay)["runner"])
    assert statuses(relay.settled()) == ["missed"]
    (relay.home / "go").touch()
    relay.run(*command.split(), code=None)
    assert statuses(relay.settled())[:2] == ["rejected", "finished"]
    assert column(relay.journal("given"), "step") == ["s1", "s1"]


def test_a_hop_that_is_cancelled_before_its_verdict_has_closed_nothing(relay):
    hop = in_its_check(relay)
    relay.run("auto", "cancel", hop["id"])
    assert statuses(relay.settled()) == ["cancelled"]
    assert relay.line("billing")["next"] == ["s1", "s2", "s3"]
    assert relay.json("state")["locks"] == []


def test_a_check_cannot_pass_for_the_user(relay):
    script(relay, WORK)
    reported(relay, "billing", "--hops", "1", "--verify", "continuity remove billing 2> ~/said; true", code=1)
    assert "for the user" in (relay.home / "said").read_text()


def test_another_line_does_not_start_on_work_that_awaits_repair(checked):
    checked.open_line("search", "--verify", CHECK, steps=["t1"])
    script(checked, "sleep 1; " + BREAK, "rm broken", WORK)
    checked.run("auto", "add", "billing")
    wait_for(lambda: checked.journal("given"))
    checked.run("auto", "add", "search")
    checked.settled()
    assert column(checked.journal("given"), "step") == ["s1", "s1", "t1"]


def test_a_key_in_the_checks_output_reaches_nobody(relay):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    relay.write(relay.home / "key", key)
    script(relay, WORK)
    relay.run("run", "billing", "--hops", "1", "--verify", "cat ~/key; false", code=1)
    shown = (
        relay.journal("given")[0]["state"]
        + str(relay.rows("automations"))
        + relay.run("done", "billing", code=1).stdout
    )
    assert "It failed" in shown
    assert key not in shown


def test_no_step_closes_once_its_hop_has_ended(relay):
    script(relay, {"sh": WORK, "closes": False})
    check = "test ! -e s1.txt || continuity handoff billing --done 1 2> ~/said; true"
    reported(relay, "billing", "--hops", "1", "--verify", check, code=1)
    assert "has ended" in (relay.home / "said").read_text()
    assert relay.line("billing")["next"] == ["s1", "s2", "s3"]


def in_its_commit(project, hook):
    """A hop that has passed its check, and whose runner died during a commit hook."""
    script(project, WORK)
    waits = "#!/bin/sh\ntest -e ~/committing || { touch ~/committing; sleep 300; }\n"
    project.write(f".git/hooks/{hook}", waits).chmod(0o755)
    project.run("run", "billing", "--commit", "--hops", "1", "--detach")
    wait_for((project.home / "committing").exists)
    kill(project.rows("automations")[0]["runner"])
    assert statuses(project.settled()) == ["missed"]


def test_a_pass_does_not_hold_for_a_tree_that_has_changed_since(checked):
    in_its_commit(checked, "pre-commit")
    checked.write("broken", "")
    checked.run("auto", "resume")
    assert statuses(checked.settled())[0] == "rejected"


def test_a_hop_whose_runner_died_after_its_commit_is_credited_with_that_one(checked):
    in_its_commit(checked, "post-commit")
    made = checked.git("rev-parse", "HEAD")
    checked.write("broken", "")
    checked.commit("Its user's")
    checked.run("auto", "resume")
    checked.settled()
    [hop] = checked.json("report")["lines"][0]["hops"]
    assert (hop["status"], hop["commit"]) == ("finished", made)


@pytest.mark.parametrize("settled", [False, True])
def test_a_claim_that_nobody_will_judge_is_open_again_for_the_session_that_takes_over(relay, settled):
    kill(in_its_check(relay)["runner"])
    if settled:
        relay.run("watch")
    assert "1. s1" in relay.agent().prompt("continuity state --line billing").context
    assert relay.line("billing")["next"] == ["s1", "s2", "s3"]


def test_a_run_in_a_worktree_does_not_go_on_in_the_tree_of_a_missed_hop(relay):
    kill(in_its_check(relay)["runner"])
    script(relay, WORK)
    main = relay.git("rev-parse", "main")
    assert relay.json("run", "billing", "--worktree", code=None)["reason"] == "uncommitted"
    relay.git("clean", "-f", "broken", "s1.txt")
    reported(relay, "billing", "--worktree")
    assert relay.git("rev-parse", "main") == main
    assert relay.git("log", "--format=%s", "main..continuity/billing").split() == ["s3", "s2", "s1"]


@pytest.mark.parametrize("command", ["as advised", "handoff billing"])
def test_what_a_dead_hop_left_unsealed_is_still_a_proposal(checked, command):
    hop = held_hop(checked)
    checked.inside(hop).write(checked.bundle(), '---\nverify: "true"\n---\n## Goal\nLess\n## Next\n- s3\n')
    kill(hop["runner"])
    kill(hop["process"])
    script(checked, BREAK)
    if command == "as advised":
        command = checked.json("report")["lines"][0]["needs"][0]["command"].removeprefix("continuity ")
        assert command == "auto resume"
    checked.run(*command.split())
    checked.settled()
    assert "s2" in checked.line("billing")["next"]
    assert "ZEBRA" in checked.run("log", "billing", "--show", "last").stdout
