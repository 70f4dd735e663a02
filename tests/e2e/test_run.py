"""`continuity run` on the real hosts: the check, the report, undoing, worktrees and merging."""

import pytest

from tests.e2e.relay import Relay, one_step, read_bundle, write_bundle
from tests.harness import Read, Say, Search, Write, conversations, turns

# It composes its complaint, so that only its output can hold it.
CHECK = "if grep -qs broken s2.txt; then echo FAILURE-$((6 * 7)); exit 1; fi\n"


def with_check(world, host, repo, *steps, check=CHECK):
    (repo / "check.sh").write_text(check)
    world.run("sh", "-c", "git add . && git commit -qm Check", cwd=repo)
    relay = Relay(world, host, repo)
    relay.open_line("billing", *steps)
    relay.run("handoff", "billing", "--verify", "sh check.sh")
    return relay


def column(hops, key):
    return [hop[key] for hop in hops]


def test_a_step_that_breaks_the_check_is_repaired_reported_and_undone(world, model, host, repo):
    relay = with_check(world, host, repo, "s1", "s2", "s3")
    breaks = [Write(repo / "s2.txt", "broken\n"), read_bundle, write_bundle, Say("All tests pass.")]
    model.script = conversations(one_step(repo), breaks, [Read(repo / "s2.txt"), *one_step(repo)], one_step(repo))
    report = relay.json("run", "billing")

    assert relay.statuses() == ["finished", "rejected", "finished", "finished"]
    assert ["FAILURE-42" in requests[0].text for requests in model.conversations] == [False, False, True, False]
    assert relay.json("report") == report
    [line] = report["lines"]
    hops = line["hops"]
    assert column(hops, "step") == ["s1", "s2", "s2", "s3"]
    assert column(hops, "check") == ["passed", "broken", "passed", "passed"]
    assert column(hops, "closed") == [["s1"], [], ["s2"], ["s3"]]
    assert column(hops, "files") == [["s1.txt"], ["s2.txt"], ["s2.txt"], ["s3.txt"]]
    assert column(hops, "tokens") == [10_000 * len(requests) for requests in model.conversations]
    if host.name == "claude":
        assert line["cost_usd"] == pytest.approx(sum(column(hops, "cost_usd")))
        assert line["cost_usd"] > 0
    else:
        assert line["cost_usd"] is None

    (repo / "s1.txt").write_text("The user's edit\n")
    relay.run("auto", "undo", hops[2]["id"])
    left = {path.name: path.read_text() for path in repo.glob("*.txt")}
    assert left == {"s1.txt": "The user's edit\n", "s3.txt": "done\n"}
    assert relay.line("billing")["next"] == ["s2"]


def test_a_line_runs_in_a_worktree_and_is_merged(world, model, host, repo):
    relay = with_check(world, host, repo, "s1")
    tree = repo / ".continuity/worktrees/billing"
    model.script = turns(Read(tree / "README.md"), Search("FAILURE-"), *one_step(tree))
    [hop] = relay.json("run", "billing", "--worktree")["lines"][0]["hops"]

    assert relay.statuses() == ["finished"]
    assert "# Shop" in model.requests[1].new
    assert "check.sh" in model.requests[2].new  # though git ignores the folder that the worktree lies in
    assert (hop["check"], hop["files"]) == ("passed", ["s1.txt"])
    assert not (repo / "s1.txt").exists()
    assert relay.json("done", "billing", "--merge")["closed"] == "checked"
    assert world.run("git", "diff", "--name-only", "HEAD~", "HEAD", cwd=repo).stdout == "s1.txt\n"
    assert (repo / "s1.txt").read_text() == "done\n"
    assert not tree.exists()


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_the_check_of_a_sandboxed_hop_runs_in_that_sandbox(world, model, host, repo):
    relay = with_check(world, host, repo, "s1", check="echo ran >> inside; touch ../outside; true\n")
    model.script = turns(*one_step(repo))
    relay.run("run", "billing")

    assert (repo / "inside").read_text() == "ran\nran\n"
    assert not (world.root / "outside").exists()


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_it_refuses_until_the_host_trusts_the_hooks(world, model, host, repo):
    world.run("continuity", "init", cwd=repo)
    world.run("continuity", "handoff", "billing", "--goal", "GOAL", "--next", "s1", cwd=repo)
    refused = world.run("continuity", "run", "billing", cwd=repo, check=False)

    assert refused.returncode == 1
    assert "Installed hooks for codex" in refused.stderr
    assert "trust the folder" in refused.stderr
    assert world.run("continuity", "auto", "list", "--json", cwd=repo).stdout.strip() == "[]"
    assert model.log == []


@pytest.mark.parametrize("host", ["gemini"], indirect=True)
def test_it_refuses_a_folder_that_gemini_does_not_trust(world, model, host, repo):
    world.run("continuity", "init", cwd=repo)
    world.run("continuity", "handoff", "billing", "--goal", "GOAL", "--next", "s1", cwd=repo)
    refused = world.run("continuity", "run", "billing", cwd=repo, check=False)

    assert "start `gemini` here and trust it" in refused.stderr
    assert world.run("continuity", "auto", "list", "--json", cwd=repo).stdout.strip() == "[]"
    assert model.log == []
    model.script = turns(*one_step(repo))
    world.run("continuity", "run", "billing", cwd=repo, env={"GEMINI_CLI_TRUST_WORKSPACE": "true"})
    assert (repo / "s1.txt").exists()
