"""`run` and `done` as a person comes back to them: with other options, after a mistake, or after moving things."""

import shutil

import pytest

from tests.runner.helpers import column, configure, held_hop, reported, script

WORK = "echo done > STEP.txt"


@pytest.fixture
def tree(relay):
    """The worktree of a line that has closed the first of its three steps there."""
    script(relay, WORK)
    reported(relay, "billing", "--worktree", "--verify", "test -e s1.txt", "--hops", "1", code=1)
    return relay.root / ".continuity/worktrees/billing"


def merged(project, line="billing"):
    project.run("done", line, "--merge")
    assert len(project.git("worktree", "list").splitlines()) == 1
    return project.git("ls-files", "*.txt").split()


@pytest.mark.parametrize("options", [(), ("--verify", "test -e s1.txt"), ("--verify", "true")])
def test_a_line_stays_in_its_worktree_and_goes_on_committing(relay, tree, options):
    assert all(column(reported(relay, "billing", *options), "commit"))
    assert list(relay.root.glob("*.txt")) == []
    assert merged(relay) == ["s1.txt", "s2.txt", "s3.txt"]


def test_a_renamed_line_keeps_its_worktree_from_a_new_line_of_its_name(relay, tree):
    relay.run("rename", "billing", "vat")
    relay.open_line("billing")
    assert relay.json("run", "billing", "--worktree", code=1)["reason"] == "branch_taken"
    assert "continuity done vat --merge" in relay.run("run", "vat").stdout
    assert merged(relay, "vat") == ["s1.txt", "s2.txt", "s3.txt"]


@pytest.mark.parametrize("command", [("remove", "billing"), ("done", "billing", "--force")])
def test_work_that_stays_in_a_worktree_is_named(relay, tree, command):
    assert f"stays in the worktree {tree}" in relay.run(*command).stdout
    assert (tree / "s1.txt").exists()


def test_a_deleted_worktree_comes_back_and_is_set_up_again(relay, tree):
    shutil.rmtree(tree)
    configure(relay, "setup: touch ~/prepared")
    assert "`continuity run billing` brings its worktree back" in relay.run("state").stdout
    reported(relay, "billing")
    assert (relay.home / "prepared").exists()
    assert merged(relay) == ["s1.txt", "s2.txt", "s3.txt"]


def test_a_worktree_moves_with_its_project(relay, tree):
    relay.root = relay.root.rename(relay.folder / "moved")
    reported(relay, "billing")
    assert merged(relay) == ["s1.txt", "s2.txt", "s3.txt"]


def test_a_copy_of_the_project_leaves_the_originals_worktree_alone(relay, tree):
    copy = shutil.copytree(relay.root, relay.folder / "copy", symlinks=True)
    before = relay.git("worktree", "list")
    relay.run("init", cwd=copy)
    relay.run("run", "billing", cwd=copy, code=1)
    assert relay.git("worktree", "list") == before
    assert [path.name for path in tree.glob("*.txt")] == ["s1.txt"]


def test_no_worktree_is_made_without_the_lines_uncommitted_work(relay):
    script(relay, WORK)
    reported(relay, "billing", "--hops", "1", code=1)
    assert "s1.txt. Commit that first" in relay.run("run", "billing", "--worktree", code=1).stderr


@pytest.mark.parametrize(
    ("options", "code"),
    [(("--verify", "true", "--host", "codex"), 1), (("--verify", "pytset -q"), 1), (("--verify", ""), 2)],
)
def test_a_run_that_is_refused_keeps_the_lines_check(relay, options, code):
    script(relay, WORK)
    relay.run("handoff", "billing", "--verify", "false")
    before = relay.bundle().read_text()
    relay.run("run", "billing", *options, code=code)
    assert relay.bundle().read_text() == before
    assert relay.journal("start") == []


def test_a_check_may_be_a_script_that_a_step_is_to_write(relay):
    script(relay, "echo true > check.sh")
    assert column(reported(relay, "billing", "--verify", ". ./check.sh"), "check") == ["passed"] * 3


def test_diff_takes_a_line(relay, tree):
    assert "+++ b/s1.txt" in relay.run("auto", "diff", "billing").stdout


def test_a_stale_line_is_named_before_it_runs(relay):
    script(relay, WORK)
    relay.run("handoff", "billing", "--file", "vat.py")
    relay.write("vat.py", "rate = 21\n")
    shown = relay.run("run", "billing", "--verify", "true", "--hops", "1", code=1).stdout
    assert "billing is stale, so its steps may be out of date: vat.py changed." in shown


def test_no_step_is_paid_for_that_could_not_be_committed(relay):
    script(relay, WORK)
    relay.write(".git/MERGE_HEAD", relay.git("rev-parse", "HEAD"))
    assert relay.json("run", "billing", "--commit", code=1)["reason"] == "git_busy"


def test_a_line_is_not_closed_under_its_hop(relay):
    held_hop(relay)
    assert relay.json("done", "billing", "--force", code=1)["reason"] == "line_in_use"
    assert relay.line("billing")["status"] == "open"


def test_commits_that_will_lack_an_earlier_step_are_warned_of(relay):
    script(relay, WORK)
    reported(relay, "billing", "--hops", "1", code=1)
    done = relay.run("run", "billing", "--commit")
    assert "the commits will lack what is uncommitted now in files of billing: s1.txt" in done.stdout + done.stderr
