"""`audit` on what the real hosts write, found where they put it."""

import json

import pytest

from tests.harness import Read, Say, Search, Shell, Tool, conversations, turns


def audit(world, repo, *arguments):
    return json.loads(world.run("continuity", "audit", "--json", *arguments, cwd=repo).stdout)


def open_line(world, host, repo):
    host.trust(repo)
    world.run("continuity", "install", host.name, "--unattended", cwd=repo)
    host.trust_hooks(repo)
    world.run("continuity", "handoff", "billing", "--goal", "Round VAT per item", "--next", "Round it", cwd=repo)


def test_a_real_session_is_found_and_counted(world, model, host, repo):
    steps = [Search("nowhere"), Read(repo / "README.md"), Shell("echo no; exit 3"), *host.compaction(), Say("Over.")]
    model.script = turns(*steps)
    host.run("Round VAT", repo)

    report = audit(world, repo)

    [session] = report["sessions"]
    assert (session["host"], session["compactions"], session["peak_context"]) == (host.name, 1, host.compacts_at)
    assert session["tool_calls"] == sum(not isinstance(step, Say) for step in steps)
    assert [finding["kind"] for finding in session["findings"]] == ["unpinned_compaction", "failures"]
    assert (session["calls_before_state"], session["skipped"], report["left_out"]) == (None, {}, [])


def test_a_pinned_goal_is_seen_in_the_transcript_alone(world, model, host, repo):
    open_line(world, host, repo)
    model.script = turns(*host.compaction(), Shell("echo after"), Say("Over."))
    host.run(world.run("continuity", "gen-prompt", "billing", cwd=repo).stdout, repo)
    world.run("continuity", "auto", "cancel", "--all", cwd=repo, check=False)
    path = audit(world, repo)["sessions"][0]["path"]

    [session] = audit(world, world.root, path)["sessions"]

    assert (session["line"], session["compactions"], session["findings"]) == ("billing", 1, [])
    if host.name != "codebuddy":  # it does not save what a hook adds to a prompt
        assert session["calls_before_state"] == 0


def test_a_hop_from_the_relay_has_its_state_before_any_call(world, model, host, repo):
    open_line(world, host, repo)
    model.script = turns(Read(repo / "README.md"), Say("Looked."))
    world.run("continuity", "auto", "add", "billing", "--host", host.name, "--in", "0s", cwd=repo)
    world.wait_idle()

    [session] = audit(world, repo, "--line", "billing", "--max-calls", "10")["sessions"]

    assert (session["host"], session["line"], session["tool_calls"]) == (host.name, "billing", 1)
    assert (session["calls_before_state"], session["state_from"], session["findings"]) == (0, "hook", [])
    assert session["budget"] == 50


DELEGATION = {
    "codex": [Tool("multi_agent_v1.spawn_agent", {"message": "Look around"}), Shell("sleep 3")],
    "gemini": [Tool("invoke_agent", {"agent_name": "generalist", "prompt": "Look around"})],
}


@pytest.mark.parametrize("host", DELEGATION, indirect=True)
def test_a_subagent_counts_for_its_parent_in_a_moved_home(world, model, host, repo):
    (moved := world.root / "moved").mkdir()
    host.trust(repo)
    host.folder.rename(moved / host.folder.name)
    world.env |= {"GEMINI_CLI_HOME": str(moved), "CODEX_HOME": str(moved / ".codex")}
    ending = Tool("complete_task", {"result": "Seen."}) if host.name == "gemini" else Say("Seen.")
    model.script = conversations(DELEGATION[host.name], [Read(repo / "README.md"), ending])
    world.run(host.name, *host.headless, cwd=repo, stdin="Delegate")

    report = audit(world, repo)

    [session], (parent, child) = report["sessions"], model.conversations
    assert (session["requests"], session["subagents"]["requests"]) == (len(parent), len(child))
    assert (session["subagents"]["count"], report["totals"]["requests"]) == (1, len(model.requests))
