"""Lines in worktrees and on branches, bare repositories, and projects that are moved or copied."""

import shutil

import pytest

from tests.record.scenes import BUNDLE, STEPS, bundle, in_force, notes, run_chain
from tests.runner.helpers import held_hop, run, statuses
from tests.support import wait_for

DRAFT = ".continuity/drafts/billing.md"


@pytest.fixture
def side(shop):
    """A worktree in which an agent has done the first step."""
    tree = shop.worktree()
    agent = shop.agent("billing", cwd=tree)
    agent.write("rounding.py")
    agent.write(DRAFT, bundle(STEPS[1:], check="test -f rounding.py && touch checked"))
    assert not agent.stop().refusal
    return tree


def test_state_judges_a_line_in_its_worktree_and_gives_the_path(shop, side):
    assert in_force(shop)["stale"] == []
    assert in_force(shop)["tree"] == str(side)
    assert str(side) in shop.run("state").stdout
    (side / "rounding.py").write_text("other\n")
    assert "rounding.py" in str(in_force(shop)["stale"])


def test_done_runs_the_check_where_the_work_is(shop, side):
    shop.run("handoff", "billing", "--done", "1", "--done", "2", "--done", "3")
    shop.write("rounding.py", "")
    (side / "rounding.py").unlink()
    assert shop.json("done", "billing", code=1)["reason"] == "check_failed"
    (side / "rounding.py").touch()
    shop.run("done", "billing")
    assert (side / "checked").exists()
    assert not (shop.root / "checked").exists()


def test_a_chain_runs_where_the_work_is(shop, side):
    assert run_chain(shop, "only-script", "continuity handoff billing --done 1") == STEPS[1:]
    assert {entry["cwd"] for entry in shop.journal("start")} == {str(side)}


def test_a_line_whose_branch_is_checked_out_nowhere_is_not_judged_on_another(shop, side):
    shop.commit(cwd=side)
    shop.git("worktree", "remove", "--force", side)
    assert "its work is on the branch side" in shop.run("state").stdout
    assert shop.json("done", "billing", code=1)["reason"] == "other_branch"
    shop.git("merge", "-q", "side")
    assert "its work is on the branch" not in shop.run("state").stdout
    assert in_force(shop)["stale"] == []


def test_a_chain_waits_when_its_user_switches_branch_under_a_hop(shop):
    held_hop(shop, "--until-done")
    shop.git("checkout", "-qb", "release")
    (shop.home / "go").touch()
    wait_for(lambda: shop.json("auto", "list")[-1]["reason"] == "waiting for branch main")
    assert len(shop.journal("start")) == 1
    assert in_force(shop)["branch"] == "main"
    shop.git("checkout", "-q", "main")
    assert statuses(shop.settled()) == ["finished"] * 4


def test_a_chain_follows_its_own_hops_switch(shop):
    assert run_chain(shop, "script", "git checkout -qB work") == STEPS
    assert in_force(shop)["branch"] == "work"


def test_the_lock_of_a_removed_worktree_can_be_released(shop):
    tree = shop.worktree()
    shop.run("lock", "acquire", "billing", cwd=tree)
    shop.git("worktree", "remove", "--force", tree)
    assert "Released billing" in shop.run("lock", "release", "--force").stdout
    shop.run("lock", "acquire", "billing")


def test_a_moved_project_resumes_its_chain(shop):
    run(shop, "silent")
    shop.root = shop.root.rename(shop.folder / "moved")
    shop.run("install", "claude")
    shop.stub_host("step")
    shop.run("auto", "resume")
    assert statuses(shop.settled()) == ["failed", "finished"]
    assert shop.journal("start")[-1]["cwd"] == str(shop.root)


def test_a_copied_project_goes_its_own_way(shop, side):
    copy = shutil.copytree(shop.root, shop.folder / "copy")
    assert in_force(shop, cwd=copy)["tree"] == str(copy)
    shop.run("handoff", "billing", "--done", "1", cwd=copy)
    shop.run("note", "add", "billing", "Only in the copy.", cwd=copy)
    assert in_force(shop)["next"] == STEPS[1:]
    assert notes(shop) == []


def test_two_stores_in_one_repository_have_a_record_each(shop):
    inner = shop.root / "packages/api"
    (inner / ".continuity").mkdir(parents=True)
    shop.run("handoff", "billing", "--goal", "Another goal", "--next", "Another step", cwd=inner)
    shop.git("clean", "-xfd", "packages/api/.continuity")
    assert in_force(shop, cwd=inner)["next"] == ["Another step"]
    assert in_force(shop)["next"] == STEPS


@pytest.fixture(params=["shop.git", "work/.bare", "work/.git"])
def bare(request, sandbox):
    """Two worktrees of a bare repository, with hooks installed from the first, which has a line."""
    common = sandbox.folder / request.param
    sandbox.git("clone", "-q", "--bare", ".", common)
    if common.name == ".bare":
        sandbox.write(common.parent / ".git", "gitdir: ./.bare\n")
    trees = [common.parent / "one", common.parent / "two"]
    for tree in trees:
        sandbox.git("worktree", "add", "-q", tree, cwd=common)
    sandbox.root = trees[0]
    sandbox.run("install", "claude")
    sandbox.run("handoff", "billing", "-", stdin=BUNDLE)
    yield trees
    assert not (common / "continuity/faults.log").exists()


def test_a_bare_repositorys_worktrees_have_one_store_and_one_lock(sandbox, bare):
    one, two = bare
    sandbox.run("install", "claude", cwd=two)
    assert in_force(sandbox, cwd=two)["next"] == STEPS
    assert sandbox.json("state", cwd=two)["warnings"] == []
    assert sandbox.json("state", cwd=two)["git"][0]["error"] is None
    assert not sandbox.agent("billing", cwd=two).write("vat.py").refusal
    assert sandbox.json("lock", "acquire", "billing", cwd=one, code=75)["reason"] == "lock_busy"


def test_the_worktree_that_holds_the_files_can_be_removed(sandbox, bare):
    one, two = bare
    sandbox.run("note", "add", "billing", "Drafts keep the old rounding.")
    sandbox.run("handoff", "billing", "--done", "1")
    sandbox.git("worktree", "remove", "--force", one, cwd=two)
    sandbox.root = two
    assert notes(sandbox) == ["Drafts keep the old rounding."]
    assert sandbox.json("state")["warnings"] == []
    agent = sandbox.agent()
    assert f"1. {STEPS[1]}" in agent.prompt("continuity state --line billing").context
    assert "Sealed billing" in agent.output("continuity handoff billing --done 1")
    assert in_force(sandbox)["next"] == STEPS[2:]


@pytest.mark.parametrize("bare", ["work/.bare", "work/.git"], indirect=True)
def test_the_folder_that_holds_a_bare_repository_shows_its_lines(sandbox, bare):
    state = sandbox.run("state", cwd=bare[0].parent).stdout
    assert STEPS[0] in state
    assert "work tree" not in state


def test_a_repository_with_its_git_folder_elsewhere_keeps_its_files_where_they_began(sandbox):
    sandbox.git("init", "-q", "--separate-git-dir", sandbox.folder / "elsewhere")
    sandbox.run("init")
    sandbox.run("handoff", "billing", "-", stdin=BUNDLE)
    sandbox.commit()
    sandbox.run("handoff", "billing", "--done", "1", cwd=sandbox.worktree())
    assert f"## Done\n- {STEPS[0]}" in sandbox.bundle().read_text()
