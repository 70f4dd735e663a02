"""Copilot CLI runs a project's Claude Code hooks, though it is no host of ours."""

import pytest

from tests.e2e.relay import Relay
from tests.harness import Say, Tool, turns
from tests.harness.programs import PINNED


@pytest.fixture
def relay(world, claude, repo):
    relay = Relay(world, claude, repo, "--unattended")
    relay.open_line("billing", "STEP-a")
    return relay


def copilot(world, repo, prompt):
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{world.model.url}/v1",
        "COPILOT_MODEL": "scripted",
        "COPILOT_AUTO_UPDATE": "false",
    }
    world.run(PINNED / "copilot", "--trust-folder", "--allow-all-tools", cwd=repo, env=env, stdin=prompt)
    world.model.check()


def writes(repo):
    return [
        Tool("create", {"path": str(repo / "created.txt"), "file_text": "new\n"}),
        Tool("edit", {"path": str(repo / "README.md"), "old_str": "Shop", "new_str": "Edited"}),
        Tool("bash", {"command": "touch touched.txt", "description": "Touch a file"}),
    ]


def changed(world, repo):
    rows = world.run("git", "status", "--porcelain", "--", ".", ":!.continuity", ":!.claude", cwd=repo).stdout
    return sorted(row[3:] for row in rows.splitlines())


def test_it_works_as_ever_and_cancels_no_successor(world, model, repo, relay):
    relay.run("auto", "add", "billing", "--in", "1h")
    model.script = turns(*writes(repo), Say("Done."))
    copilot(world, repo, relay.prompt("billing"))

    assert len(model.requests) == 4
    assert changed(world, repo) == ["README.md", "created.txt", "touched.txt"]
    assert [hop["status"] for hop in relay.json("auto", "list")] == ["pending"]
    assert "no_usage" not in world.run("continuity", "doctor", "--json", cwd=repo, check=False).stdout


def test_it_reads_but_does_not_write_under_a_held_lock(world, model, repo, relay):
    relay.run("lock", "acquire", "billing", "--owner", "migration")
    model.script = turns(*writes(repo), Tool("view", {"path": str(repo / "README.md")}), Say("Done."))
    copilot(world, repo, "Tidy up")

    assert changed(world, repo) == []
    assert ["migration" in request.new for request in model.requests] == [False, True, True, True, False]
    assert "# Shop" in model.requests[-1].new
