import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.errors import Refused
from continuity.git import commits, merging, worktrees
from tests.git.shop import contents

BRANCH = "continuity/billing"
STORE = (".continuity",)


def add(shop, name="billing"):
    return Path(worktrees.add(str(shop.root), str(shop.folder / "trees" / name), worktrees.branch_for(name)))


@pytest.fixture
def line(shop):
    """A line's worktree. Both it and main have a commit of their own, and things that are not committed."""
    shop.write(".gitignore", "node_modules/\n*.local\n")
    shop.write(".continuity/lines/billing.md", "first")
    shop.commit()
    tree = add(shop)
    shop.write(tree / "feature", "x")
    shop.commit(cwd=tree)
    shop.write(tree / "node_modules/dep", "x")
    shop.write("later", "x")
    shop.commit()
    shop.write(".continuity/lines/billing.md", "second")
    shop.write(".continuity/notes/billing.md", "note")
    return tree


def merge(shop, check=lambda _: True, branch=BRANCH):
    return merging.merge(str(shop.root), branch, check, STORE)


def everything(shop, line):
    trees = [(contents(tree), shop.git("status", "-sb", cwd=tree)) for tree in (shop.root, line)]
    return trees, shop.git("for-each-ref")


def refuses(shop, line, reason, text, check=lambda _: True):
    before = everything(shop, line)
    with pytest.raises(Refused, match=text) as refusal:
        merge(shop, check)
    assert refusal.value.reason == reason
    assert everything(shop, line) == before


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*" ~^.@{[/\\-中", ".lock", "a"]), min_size=1, max_size=5).map("".join))
@pytest.mark.git
def test_every_line_has_a_legal_branch(name):
    assert subprocess.run(["git", "check-ref-format", f"refs/heads/{worktrees.branch_for(name)}"]).returncode == 0


def test_lines_do_not_share_a_branch():
    assert worktrees.branch_for("中继-2") == "continuity/中继-2"
    assert len({worktrees.branch_for(name) for name in ("a b", "a~b", "a-b")}) == 3


def test_add_reuses_a_worktree_and_a_branch(shop):
    branch = worktrees.branch_for("my ~line")
    assert worktrees.holding(str(shop.root), branch) == ""
    tree = add(shop, "my ~line")
    shop.write(tree / "work", "x")
    shop.commit(cwd=tree)
    assert worktrees.holding(str(shop.root), branch) == str(tree)
    assert worktrees.add(str(shop.root), str(shop.folder / "elsewhere"), branch) == str(tree)
    shutil.rmtree(tree)
    assert worktrees.holding(str(shop.root), branch) == ""
    assert (add(shop, "my ~line") / "work").exists()


def test_add_refuses_a_folder_in_use_and_a_repository_with_no_commit(shop):
    shop.write(shop.folder / "trees/billing/mine", "x")
    with pytest.raises(Refused, match="exists"):
        add(shop)
    shop.git("checkout", "-q", "--orphan", "empty")
    with pytest.raises(Refused, match="has none"):
        add(shop, "search")


def test_the_check_sees_the_result_and_the_lines_packages_before_the_target_moves(shop, line):
    shop.write("vat.py", "staged")
    shop.git("add", "vat.py")
    before = shop.status()
    seen = set()

    def check(folder):
        seen.update(contents(folder))
        return not (shop.root / "feature").exists()

    assert merge(shop, check) == shop.git("rev-parse", "main")
    assert {"feature", "later", "node_modules/dep"} <= seen
    assert (shop.root / "feature").exists()
    assert shop.git("log", "-1", "--format=%s") == f"Merge branch '{BRANCH}' into main"
    assert shop.git("rev-parse", "HEAD^2") == shop.git("rev-parse", BRANCH)
    assert shop.status() == before
    assert worktrees.remove(str(line), STORE)
    assert not line.exists()
    assert shop.git("branch", "--format=%(refname:short)") == "main"


def test_three_lines_merge_whatever_the_users_preferences(shop):
    shop.git("config", "merge.ff", "only")
    shop.git("config", "branch.main.mergeOptions", "--squash")
    for name, tree in [(name, add(shop, name)) for name in "abc"]:
        shop.write(tree / name, "x")
        shop.commit(cwd=tree)
    for name in "abca":
        merge(shop, branch=f"continuity/{name}")
    assert shop.git("ls-tree", "--name-only", "HEAD").split() == ["a", "b", "c", "long.txt", "vat.py"]


def test_a_project_in_a_folder_is_checked_in_that_folder(shop):
    shop.write("web/a", "x")
    shop.commit()
    tree = add(shop)
    shop.write(tree / "web/.continuity/drafts/a", "x")
    folders = []
    merging.merge(str(shop.root / "web"), BRANCH, lambda folder: not folders.append(folder), STORE)
    assert folders == [str(tree / "web")]
    assert worktrees.remove(str(tree / "web"), STORE)


def test_a_conflict_changes_nothing(shop, line):
    shop.write(line / "later", "other")
    shop.commit(cwd=line)
    refuses(shop, line, "conflict", "conflicts in later")


def test_a_failing_check_changes_nothing_whatever_it_writes(shop, line):
    shop.write(line / ".continuity/drafts/billing.md", "draft")

    def check(folder):
        for name in ("coverage.xml", "later", "vat.py"):
            Path(folder, name).write_text("litter")
        Path(folder, "feature").unlink()
        return False

    refuses(shop, line, "check_failed", "check fails", check)
    assert shop.git("show", "HEAD@{1}:coverage.xml", cwd=line) == "litter"


def test_a_refusing_hook_changes_nothing(shop, line):
    shop.hook("pre-merge-commit", "echo not today; exit 1")
    refuses(shop, line, "merge_refused", "not today")


def test_uncommitted_work_of_the_line_changes_nothing(shop, line):
    shop.git("config", "status.showUntrackedFiles", "no")
    shop.write(line / "forgotten", "x")
    refuses(shop, line, "uncommitted", "forgotten")
    with pytest.raises(Refused, match="forgotten"):
        worktrees.remove(str(line), STORE)


@pytest.mark.parametrize("path", ["vat.py", "new", "settings.local"])
def test_local_changes_are_never_overwritten(shop, line, path):
    shop.git("config", "merge.autoStash", "true")
    shop.write(line / path, "theirs")
    shop.git("add", "-f", path, cwd=line)
    shop.commit(cwd=line)
    shop.write(path, "mine")
    refuses(shop, line, "local_changes", path)


@pytest.mark.parametrize("move", [("commit", "--allow-empty", "-m", "Meanwhile"), ("checkout", "-b", "release")])
def test_a_target_that_moved_is_left_alone(shop, line, move):
    with pytest.raises(Refused, match="moved"):
        merge(shop, lambda _: shop.git(*move) is not None)
    assert not (shop.root / "feature").exists()


def test_an_interrupted_check_gives_the_worktree_back(shop, line):
    def check(_):
        raise KeyboardInterrupt

    before = everything(shop, line)
    with pytest.raises(KeyboardInterrupt):
        merge(shop, check)
    assert everything(shop, line) == before


def kill_during_check(shop):
    script = "import os, sys; from continuity.git import merging; "
    script += "merging.merge(*sys.argv[1:], lambda _: os.kill(os.getpid(), 9))"
    assert subprocess.run([sys.executable, "-c", script, shop.root, BRANCH]).returncode == -signal.SIGKILL


def test_after_a_kill_the_worktree_is_found_and_given_back(shop, line):
    before = everything(shop, line)
    kill_during_check(shop)
    assert worktrees.holding(str(shop.root), BRANCH) == str(line)
    assert add(shop) == line
    assert everything(shop, line) == before


def test_commits_that_were_made_after_a_kill_are_not_abandoned(shop, line):
    kill_during_check(shop)
    shop.commit("Mine", cwd=line)
    with pytest.raises(Refused, match="on no branch"):
        merge(shop)
    assert shop.git("log", "-1", "--format=%s", cwd=line) == "Mine"


def test_remove_keeps_a_branch_that_is_not_merged(shop, line):
    assert not worktrees.remove(str(line))
    assert shop.git("show", f"{BRANCH}:feature") == "x"


def test_remove_spares_the_main_worktree(shop):
    with pytest.raises(Refused, match="main worktree"):
        worktrees.remove(str(shop.root))


def test_worktrees_of_a_bare_repository(shop):
    shop.git("clone", "-q", "--bare", shop.root, shop.folder / "shop.git")
    shop.git("worktree", "add", "-q", shop.folder / "main", "main", cwd=shop.folder / "shop.git")
    shop.root = shop.folder / "main"
    tree = add(shop)
    shop.write(tree / "feature", "x")
    shop.commit(cwd=tree)
    merge(shop)
    assert worktrees.remove(str(tree))
    assert os.path.exists(shop.root / "feature")


def test_a_hops_work_goes_from_its_worktree_to_main(shop, line):
    shop.checkpoints = shop.checkpoints_of(line)
    with shop.hop():
        shop.write(line / "vat.py", "rate = 21\n")
    commits.commit(str(line), shop.checkpoints, shop.spans, "Raise the rate", lambda *_: False)
    merge(shop)
    assert worktrees.remove(str(line))
    assert (shop.root / "vat.py").read_text() == "rate = 21\n"
