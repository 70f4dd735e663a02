import os
import signal
import sys

import psutil
import pytest

from continuity.store import process
from tests.support import wait_for


@pytest.fixture
def relay(project):
    project.open_line(steps=("s1", "s2", "s3"))
    configure(project)
    return project


def configure(project, settings="", more=""):
    project.user_config(f"automation: {{delay: 0s, {settings}}}\n{more}")


def run(project, behaviour, *options):
    project.stub_host(behaviour)
    project.run("auto", "add", "billing", *options)
    return project.settled()


def statuses(automations):
    return [automation["status"] for automation in automations]


def fill_up(project, **options):
    agent = project.agent("billing", **options).reply(310_000)
    agent.hand_off("billing", "s2", "s3")
    return agent.stop()


def test_one_hop_does_one_step_and_starts_no_other(relay):
    assert statuses(run(relay, "step")) == ["finished"]
    assert relay.line("billing")["next"] == ["s2", "s3"] and relay.json("state")["locks"] == []


def test_until_done_does_each_step_once_and_notifies_once(relay):
    configure(relay, """notify: 'echo "$CONTINUITY_LINE $CONTINUITY_STATUS" >> told; cat >> told'""")
    automations = run(relay, "step", "--until-done")
    assert statuses(automations) == ["finished"] * 3
    assert [entry["step"] for entry in relay.journal("given")] == ["s1", "s2", "s3"]
    told = (relay.home / "told").read_text().splitlines()
    assert len(told) == 2 and told[0] == "billing finished" and "continuity done billing" in told[1]
    report = relay.run("auto", "show", automations[0]["id"][:4]).stdout
    assert all(words in report for words in ("[closed]  s1", "billing.work", "closed: s3", "no open step"))
    assert len(relay.json("log", "billing")["hops"]) == 3


@pytest.mark.parametrize(
    ("behaviour", "options", "settings", "ends", "why"),
    [
        ("silent", ["--until-done"], "", ["failed"], "no hook of ours ran"),
        ("nothing", ["--until-done"], "", ["failed"], "permissions.allow"),
        ("no-handoff", ["--until-done"], "", ["failed"], "without a handoff"),
        ("reseal", ["--until-done"], "", ["finished", "refused"], "changed neither"),
        ("full-idle", [], "", ["finished", "refused"], "changed neither"),
        ("born-full", [], "", ["finished", "refused"], "on its first reply"),
        ("busywork", ["--until-done"], "max_hops: 2", ["finished", "finished", "refused"], "closed no step"),
        ("step", ["--until-done"], "max_per_day: 2", ["finished", "finished", "refused"], "max_per_day"),
        ("full", [], "", ["finished"] * 3 + ["refused"], "no open step"),
        ("limit", [], "backoff: 0.01s", ["failed"] * 4, "usage limit"),
        ("dies-before-stop", ["--until-done"], "", ["finished"] * 3, "no open step"),
        ("slow", [], "timeout: 0.5s", ["finished"], "sealed a handoff"),
    ],
)
def test_how_chains_end(relay, behaviour, options, settings, ends, why):
    configure(relay, settings)
    automations = run(relay, behaviour, *options)
    assert statuses(automations) == ends and why in automations[-1]["reason"]
    assert len(relay.journal("start")) == len(ends) - ends.count("refused")
    assert relay.json("state")["locks"] == []


def test_a_spent_budget_seals_and_stops_but_starts_no_successor(relay):
    relay.run("handoff", "billing", "--budget", "4")
    assert statuses(run(relay, "budget")) == ["finished"]
    assert relay.rows("sessions")[0]["calls"] == 5


def test_a_failed_hop_leaves_the_handoff_on_offer_until_it_is_resumed(relay):
    run(relay, "silent")
    assert "failed" in relay.run("state").stdout and relay.line("billing")["next"][0] == "s1"
    relay.stub_host("step")
    assert len(relay.json("auto", "resume")) == 1
    assert statuses(relay.settled()) == ["failed", "finished"]
    assert relay.json("auto", "resume") == [] and "[auto]   none" in relay.run("state").stdout


@pytest.mark.parametrize(
    ("options", "install", "config", "arguments"),
    [
        ({"attended": False, "mode": "bypassPermissions"}, [], "", ["--permission-mode=bypassPermissions"]),
        ({"attended": False, "mode": "default"}, [], "", ["--permission-mode=default"]),
        ({"attended": True, "mode": "default"}, ["--unattended"], "", ["--permission-mode=acceptEdits"]),
        ({"attended": True, "mode": "auto"}, ["--unattended"], "hosts: {claude: {args: [--mine]}}", ["--mine"]),
        ({"attended": True, "mode": "bypassPermissions"}, [], "", None),
    ],
)
def test_what_a_successor_is_started_with(relay, options, install, config, arguments):
    configure(relay, more=config)
    relay.stub_host("nothing")
    relay.run("install", "claude", *install)
    relay.env["ANTHROPIC_API_KEY"] = "kept"
    fill_up(relay, **options)
    automations = relay.settled()
    if arguments is None:
        assert statuses(automations) == ["manual"] and relay.journal("start") == []
        return
    [start] = relay.journal("start")
    assert sorted(start["argv"]) == sorted(["-p", "--output-format", "json", "--model=opus", *arguments])
    assert "ANTHROPIC_API_KEY" in start["env"] and not [name for name in start["env"] if name.startswith("CLAUDE")]
    assert start["cwd"] == str(relay.root) and "s2" not in start["prompt"] and len(start["prompt"]) < 1000


def test_it_is_manual_where_the_host_or_tmux_cannot_be_started(relay):
    notice = fill_up(relay, attended=False, mode="acceptEdits").notice
    assert "`claude` is not on PATH" in notice and 'claude "$(continuity gen-prompt billing)"' in notice
    configure(relay, "launcher: tmux")
    automations = run(relay, "step")
    assert statuses(automations) == ["manual", "manual"] and "tmux" in automations[-1]["reason"]
    assert relay.json("state")["locks"] == []


def waiting_for(project, words):
    wait_for(lambda: words in project.json("auto", "list")[-1]["reason"])
    assert project.journal("start") == []


def test_it_queues_for_the_lock_the_branch_and_a_writing_chat(relay):
    relay.stub_host("step")
    relay.run("lock", "acquire", "billing")
    relay.run("auto", "add", "billing")
    assert relay.json("auto", "add", "billing", code=1)["reason"] == "already_registered"
    waiting_for(relay, "the lock")
    relay.git("switch", "-qc", "other")
    relay.run("lock", "release")
    waiting_for(relay, "branch main")
    chat = relay.agent()
    chat.write("a.txt")
    relay.git("switch", "-q", "main")
    waiting_for(relay, "which is writing")
    chat.stop()
    assert statuses(relay.settled()) == ["finished"]


def test_a_bundle_that_arrives_from_elsewhere_starts_nothing(relay):
    relay.stub_host("step")
    relay.run("lock", "acquire", "billing")
    relay.run("auto", "add", "billing")
    relay.bundle().write_text(relay.bundle().read_text().replace("s1", "something pulled"))
    relay.run("lock", "release")
    [automation] = relay.settled()
    assert automation["status"] == "refused" and "not sealed on this machine" in automation["reason"]


def test_a_repository_cannot_choose_a_command_or_lift_a_limit(relay):
    relay.stub_host("step")
    relay.write(".continuity/config.yaml", "automation: {max_per_day: 999, notify: touch x}")
    assert relay.json("auto", "add", "billing", code=1)["reason"] == "bad_config"
    relay.write(".continuity/config.yaml", "")
    relay.git("add", "-f", ".continuity/run/state.db")
    assert statuses(run(relay, "step")) == ["refused"] and relay.journal("start") == []


def test_without_hooks_nothing_is_started(relay):
    assert "continuity install codex" in relay.run("auto", "add", "billing", "--host", "codex", code=1).stderr


def test_uncommitted_work_is_saved_and_can_be_restored(relay):
    relay.write("vat.py", "precious\n")
    index = (relay.root / ".git/index").read_bytes()
    for number in range(21):
        relay.git("update-ref", f"refs/continuity/old{number}", relay.git("commit-tree", "HEAD^{tree}", "-m", "0"))
    [automation] = run(relay, "step")
    assert (relay.root / ".git/index").read_bytes() == index and relay.git("stash", "list") == ""
    assert len(relay.git("for-each-ref", "refs/continuity/").splitlines()) == 20
    relay.write("vat.py", "ruined\n")
    [command] = relay.json("auto", "show", automation["id"])["restore"]
    relay.agent().shell(command)
    assert (relay.root / "vat.py").read_text() == "precious\n"


def hanging_hop(project):
    project.stub_host("hang")
    project.run("auto", "add", "billing", "--until-done")
    child = process.identify(wait_for(lambda: project.journal("child"))[0]["child"])
    wait_for(lambda: child in project.rows("automations")[0].get("children", []))
    return project.rows("automations")[0], child


def test_cancel_stops_a_running_hop_with_its_children(relay):
    hop, child = hanging_hop(relay)
    assert "held by billing" in relay.agent().write("a.txt").refusal
    relay.run("auto", "cancel", hop["id"])
    assert not process.is_alive(hop["process"]) and not process.is_alive(child)
    assert statuses(relay.settled()) == ["cancelled"] and relay.json("state")["locks"] == []


def test_a_hop_that_overstays_is_ended(relay):
    configure(relay, "timeout: 3s, grace: 1s")
    _, child = hanging_hop(relay)
    [automation] = relay.settled()
    assert automation["status"] == "failed" and "automation.timeout" in automation["reason"]
    assert not process.is_alive(child) and "billing.work" in relay.line("billing")["stale"][0]


def test_a_killed_hosts_children_are_ended(relay):
    hop, child = hanging_hop(relay)
    os.kill(hop["process"]["pid"], signal.SIGKILL)
    [automation] = relay.settled()
    assert automation["status"] == "failed" and "signal 9" in automation["reason"] and not process.is_alive(child)


def test_a_hop_outlives_its_runner_and_is_missed_only_once_it_is_dead(relay):
    hop, child = hanging_hop(relay)
    os.kill(hop["runner"]["pid"], signal.SIGKILL)
    assert relay.json("auto", "resume") == [] and statuses(relay.json("auto", "list")) == ["running"]
    os.kill(hop["process"]["pid"], signal.SIGKILL)
    assert statuses(relay.settled()) == ["missed"] and "auto resume" in relay.run("state").stdout
    relay.stub_host("step")
    relay.run("auto", "resume")
    assert not process.is_alive(child)
    assert statuses(relay.settled()) == ["missed", "finished", "finished", "finished"]


def test_a_hop_cannot_start_sessions_and_its_prompt_works_once(relay):
    hop, _ = hanging_hop(relay)
    assert "may not start now" in relay.agent().prompt(relay.journal("start")[0]["prompt"]).refusal
    inside = relay.agent(pid=hop["process"]["pid"])
    inside.id = relay.rows("automations")[0]["session"]
    assert "for the user" in inside.shell("continuity auto add billing").refusal
    relay.run("auto", "cancel", "--all")
    assert "is cancelled" in inside.write("late.txt").refusal


def test_the_log_is_bounded(relay):
    [automation] = run(relay, "chatty")
    assert (relay.root / relay.json("auto", "show", automation["id"])["log"]).stat().st_size < 2 << 20


def test_a_cancelled_runner_leaves(relay):
    relay.stub_host("step")
    added = relay.run("auto", "add", "billing", "--in", "1h").stdout
    assert "20 hops a day" in added and "permissions.allow" in added
    runner = psutil.Process(relay.rows("automations")[0]["runner"]["pid"])
    assert sys.platform == "win32" or os.getsid(runner.pid) == runner.pid
    relay.run("uninstall", "claude")
    assert statuses(relay.settled()) == ["cancelled"]


def test_an_unknown_id_lists_the_known_ones(relay):
    [automation] = run(relay, "step")
    assert automation["id"] in relay.run("auto", "show", "billing", code=1).stderr
