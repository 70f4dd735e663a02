"""A person at Claude Code's real terminal UI."""

import threading
import time

from continuity.ops.automations.lifecycle import ACTIVE
from tests.e2e.relay import Relay, one_step
from tests.harness import Say, Shell, Tool, Write, conversations, wait_until

LOW_POINT = "guard: {handoff_at: 100000}\n"
# A successor inherits `--allowedTools`, so only this makes it ask.
ASKS_FOR_THE_SHELL = ("--settings", '{"permissions": {"ask": ["Bash"]}}')


def fills_up(repo):
    return [*one_step(repo)[:-1], Say("Handed off.", context=110_000)]


def test_clear_carries_the_line_on(world, model, claude, repo):
    relay = Relay(world, claude, repo, config=LOW_POINT + "automation: {launcher: manual}")
    relay.open_line("billing", "STEP-a", "STEP-b")
    model.script = conversations(fills_up(repo), [Say("CARRYING ON")])
    terminal = claude.terminal(repo)
    terminal.type(relay.prompt("billing").strip())
    terminal.wait_for("Type /clear")
    terminal.type("/clear")
    terminal.wait_for("carries on the line billing")
    terminal.type("go on")
    terminal.wait_for("CARRYING ON")

    request = model.conversations[1][0]
    assert "GOAL-billing" in request.text and "1. STEP-b" in request.text and "Handed off." not in request.text


def test_typing_on_cancels_the_successor(world, model, claude, repo):
    relay = Relay(world, claude, repo, config=LOW_POINT + "automation: {delay: 5m}")
    relay.open_line("billing", "STEP-a", "STEP-b")
    model.script = conversations([*fills_up(repo), Say("STILL HERE")])
    terminal = claude.terminal(repo)
    terminal.type(relay.prompt("billing").strip())
    terminal.wait_for("at once, type /clear")
    terminal.wait_for("window in 5 min")
    terminal.type("one more thing")
    terminal.wait_for("STILL HERE")
    terminal.wait_for("is cancelled")

    wait_until(lambda: not relay.json("state")["locks"])
    assert [automation["status"] for automation in relay.json("auto", "list")] == ["cancelled"]
    assert len(model.requests) == 5


def test_the_successor_opens_in_a_tmux_window(world, model, claude, repo):
    name = "税 #{pid} $x;"
    relay = Relay(world, claude, repo, config=LOW_POINT)
    relay.open_line(name, "STEP-a", "STEP-b")
    command = Shell("continuity handoff '税 #{pid} $x;' --done 1")
    model.script = conversations([command, Say("Full.", context=110_000)], [command, Say("SECOND WINDOW")])
    terminal = claude.terminal(repo)
    terminal.type(relay.prompt(name).strip())

    request = model.wait_for(lambda request: "continuity automation" in request.prompt)
    assert f"GOAL-{name}" in request.text and "1. STEP-b" in request.text
    assert len(terminal.tmux("list-windows").splitlines()) == 2
    wait_until(lambda: "SECOND WINDOW" in terminal.tmux("capture-pane", "-p"))  # it is in front


def test_esc_frees_the_lock_though_no_hook_fires(world, model, claude, repo):
    relay = Relay(world, claude, repo)
    relay.open_line("billing", "STEP-a")
    model.script = conversations([Write(repo / "a.txt", "a\n"), Shell("touch started; tail -f a.txt")])
    terminal = claude.terminal(repo)
    terminal.type(relay.prompt("billing").strip())
    wait_until((repo / "started").exists)
    assert [lock["line"] for lock in relay.json("state")["locks"]] == ["billing"]

    terminal.press("Escape")
    wait_until(lambda: not relay.json("state")["locks"], 20)


def test_a_tmux_successor_is_finished_by_its_handoff_and_never_while_it_waits_for_permission(
    world, model, claude, repo
):
    relay = Relay(world, claude, repo, config=LOW_POINT)
    relay.open_line("billing", "STEP-a", "STEP-b", "STEP-c")
    model.script = conversations(fills_up(repo), [Shell("python3 -c pass"), *one_step(repo)])
    terminal = claude.terminal(repo, *ASKS_FOR_THE_SHELL)
    terminal.type(relay.prompt("billing").strip())

    def successor():
        return relay.json("auto", "list")[0]["status"]

    model.wait_for(lambda request: "continuity automation" in request.prompt)
    terminal.wait_for("Do you want to proceed", pane=":billing")
    time.sleep(1.5)  # a few of the runner's looks
    assert successor() == "running" and [lock["line"] for lock in relay.json("state")["locks"]] == ["billing"]

    terminal.tmux("send-keys", "-t", ":billing", "Enter")
    wait_until(lambda: successor() == "finished", 60, lambda: terminal.screen(":billing"))
    assert relay.line("billing")["next"] == ["STEP-c"] and relay.json("state")["locks"] == []
    assert len(terminal.tmux("list-windows").splitlines()) == 2


def test_a_tmux_successor_that_nobody_answers_fails_at_its_timeout(world, model, claude, repo):
    relay = Relay(world, claude, repo, config=LOW_POINT + "automation: {delay: 0s, timeout: 8s, grace: 1s}")
    relay.open_line("billing", "STEP-a", "STEP-b")
    model.script = conversations(fills_up(repo), [Shell("python3 -c pass")])
    claude.terminal(repo, *ASKS_FOR_THE_SHELL).type(relay.prompt("billing").strip())

    [ended] = wait_until(lambda: [row for row in relay.json("auto", "list") if row["status"] not in ACTIVE], 60)
    assert ended["status"] == "failed" and "automation.timeout" in ended["reason"]
    assert relay.line("billing")["next"] == ["STEP-b"] and relay.json("state")["locks"] == []


def test_a_background_subagent_keeps_the_lease(world, model, claude, repo):
    relay = Relay(world, claude, repo)
    relay.open_line("billing", "STEP-a")
    may_finish = threading.Event()

    def linger(request):
        assert may_finish.wait(120)
        return Say("Written.")

    task = Tool("Agent", {"description": "Write", "prompt": "Write a.txt", "subagent_type": "general-purpose"})
    parent = [Write(repo / "b.txt", "b\n"), task, Say("PARENT RESTS"), Say("ALL DONE")]
    model.script = conversations(parent, [Write(repo / "a.txt", "a\n"), linger])
    terminal = claude.terminal(repo)
    terminal.type(relay.prompt("billing").strip())
    try:
        terminal.wait_for("PARENT RESTS")
        wait_until((repo / "a.txt").exists)
        time.sleep(1.5)  # for the parent's Stop hook
        assert [lock["line"] for lock in relay.json("state")["locks"]] == ["billing"]
    finally:
        may_finish.set()
    terminal.wait_for("ALL DONE")
    wait_until(lambda: not relay.json("state")["locks"], 20)
