import os
import shutil
import subprocess

import pytest

from continuity.errors import Refused
from continuity.git import commits
from continuity.git.checkpoints.taking import LARGEST
from continuity.git.command import GitError
from continuity.system.supervising import KEPT_BYTES
from tests.git.shop import LINES, contents

FORMAT = "sed -i s/ugly/neat/ long.txt"


def commit(shop, spans=None, message="Round the rate", **options):
    checkpoints = shop.checkpoints
    spans = spans or shop.spans
    return commits.commit(checkpoints.tree, checkpoints, spans, message, lambda _, data: b"hunter2" in data, **options)


def last_files(shop, cwd=None):
    return shop.git("show", "--name-only", "--no-renames", "--format=", cwd=cwd).splitlines()


def changed_lines(shop, *arguments):
    rows = shop.git("diff", "-U0", *arguments).splitlines()
    return [row[1:] for row in rows if row.startswith("+") and not row.startswith("+++")]


def test_it_commits_every_kind_of_change_as_the_user(shop):
    with shop.hop():
        shop.write("new/run it", "x").chmod(0o755)
        (shop.root / "link").symlink_to("nowhere")
        (shop.root / "vat.py").unlink()
        shop.write("vat.py/rate", "20")
        shop.edit(1, "hop")
    done = commit(shop, message="#1 $(is) `text`\n\nBody")
    assert done.commit == shop.git("rev-parse", "HEAD")
    assert shop.git("log", "-1", "--format=%an %B") == "test #1 $(is) `text`\n\nBody"
    assert shop.status() == []


def test_the_users_changes_stay_as_they_were_even_in_the_same_file(shop):
    shop.edit(10, "staged")
    shop.write("added", "x")
    shop.git("add", "-A")
    shop.edit(20, "unstaged")
    shop.write("untracked", "x")
    with shop.hop():
        shop.edit(1, "hop")
    shop.edit(28, "later")
    before = contents(shop.root)
    commit(shop)
    assert changed_lines(shop, "HEAD^", "HEAD") == ["hop"]
    assert changed_lines(shop, "--cached") == ["x", "staged"]
    assert changed_lines(shop) == ["unstaged", "later"]
    assert contents(shop.root) == before


def test_what_is_staged_but_no_longer_in_the_file_stays_staged(shop):
    shop.edit(10, "staged")
    shop.git("add", "-A")
    shop.write("long.txt", LINES)
    with shop.hop():
        shop.edit(1, "hop")
    commit(shop)
    assert changed_lines(shop, "--cached") == ["staged"]


def test_what_cannot_be_told_apart_or_may_not_go_in_is_named(shop):
    shop.submodule("lib")
    shop.edit(1, "mine")
    shop.write("draft", "mine")
    (shop.root / "vat.py").unlink()
    with shop.hop():
        shop.edit(1, "mine, and the hop's")
        shop.write("draft", "mine, and the hop's")
        shop.write("vat.py/rate", "x")
        shop.write("key", "hunter2")
        shop.write("lib/inner.txt", "x")
        os.truncate(shop.write("model", ""), LARGEST + 1)
        shop.write("good", "x")
    assert commit(shop).left_out == ["draft", "key", "lib/inner.txt", "long.txt", "model", "vat.py/rate"]
    assert last_files(shop) == ["good"]


def test_a_file_that_a_later_hop_ignored_is_not_committed(shop):
    with shop.hop():
        shop.write("out/a", "x")
    with shop.hop():
        shop.write(".gitignore", "out/\n")
    commit(shop)
    assert last_files(shop) == [".gitignore"]


def test_a_hop_that_committed_all_leaves_nothing_to_commit(shop):
    shop.edit(20, "mine")
    with shop.hop():
        shop.edit(1, "hop")
        shop.commit("The hop's own")
    assert vars(commit(shop)) == {"commit": "", "left_out": [], "refused_output": "", "reformatted": []}
    assert shop.git("log", "-1", "--format=%s") == "The hop's own"


@pytest.mark.parametrize("how", [("commit", "-qam", "Half"), ("add", "-A")])
def test_a_hop_that_committed_or_staged_and_then_went_on(shop, how):
    with shop.hop():
        shop.edit(1, "half")
        shop.edit(20, "mistake")
        shop.git(*how)
        shop.edit(1, "whole")
        shop.edit(20, "line 20")
    assert commit(shop).left_out == []
    assert shop.status() == []


def test_committing_twice_makes_one_commit_and_mends_an_index_that_a_crash_left(shop):
    with shop.hop():
        shop.edit(1, "hop")
    index = (shop.root / ".git/index").read_bytes()
    commit(shop)
    (shop.root / ".git/index").write_bytes(index)
    assert commit(shop).commit == ""
    assert shop.status() == []


def test_the_repositorys_filters_apply(shop):
    shop.git("config", "core.autocrlf", "true")
    shop.git("config", "core.safecrlf", "true")
    shop.git("config", "filter.upper.clean", "tr a-z A-Z")
    shop.write(".git/info/attributes", "*.up filter=upper\n")
    shop.write("long.txt", LINES.replace("\n", "\r\n"))
    shop.edit(20, "mine")
    with shop.hop():
        shop.edit(1, "hop")
        shop.write("a.up", "quiet\r\n")
    commit(shop)
    assert subprocess.check_output(["git", "show", "HEAD:a.up"], cwd=shop.root) == b"QUIET\n"
    assert changed_lines(shop, "HEAD^", "HEAD") == ["QUIET", "hop"]


def test_a_file_that_was_committed_with_crlf_keeps_it(shop):
    shop.write("long.txt", LINES.replace("\n", "\r\n"))
    shop.commit()
    shop.git("config", "core.autocrlf", "input")
    with shop.hop():
        shop.edit(1, "hop")
    commit(shop)
    assert changed_lines(shop, "HEAD^", "HEAD") == ["hop"]
    assert shop.status() == []


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg"])
def test_a_refusing_hook_loses_nothing_and_a_repair_commits_it_all(shop, hook):
    shop.hook(hook, "git diff --cached | grep -q ugly || exit 0; git log -p | sed 'p;p;p;' ; echo too ugly; exit 1")
    shop.write("mine", "x")
    shop.git("add", "mine")
    with shop.hop():
        shop.edit(1, "ugly")
        shop.write("new", "x")
    before = shop.status()
    done = commit(shop)
    assert done.commit == ""
    assert done.refused_output.endswith("too ugly")
    assert len(done.refused_output) <= KEPT_BYTES
    assert shop.status() == before
    with shop.hop():
        shop.edit(1, "neat")
    commit(shop)
    assert last_files(shop) == ["long.txt", "new"]


@pytest.mark.parametrize("mine", [[], ["mine"]])
@pytest.mark.parametrize(
    "script", [FORMAT, f"{FORMAT}; git add -A", f"grep -q ugly long.txt || exit 0; {FORMAT}; exit 1"]
)
def test_what_a_hook_reformats_is_committed_and_the_users_work_is_not(shop, script, mine):
    shop.hook("pre-commit", script)
    for text in mine:
        shop.edit(20, text)
    shop.write("draft", "x")
    before = contents(shop.root)
    with shop.hop():
        shop.edit(1, "ugly")
        shop.write("key", "hunter2")
    done = commit(shop)
    assert changed_lines(shop, "HEAD^", "HEAD") == ["neat"]
    assert changed_lines(shop, "--cached") == []
    assert changed_lines(shop) == mine
    shop.checkpoints.undo(shop.spans + done.reformatted)
    assert contents(shop.root) == before


def test_a_file_that_a_hook_generates_and_adds_is_committed(shop):
    shop.hook("pre-commit", "echo x > generated; git add generated")
    with shop.hop():
        shop.edit(1, "hop")
    commit(shop)
    assert last_files(shop) == ["generated", "long.txt"]
    assert shop.status() == []


def test_a_hook_that_hangs_is_ended_and_leaves_no_lock(shop):
    shop.hook("pre-commit", "sleep 100")
    with shop.hop():
        shop.edit(1, "hop")
    assert "did not finish within 1 s" in commit(shop, time_limit=1).refused_output
    assert not list((shop.root / ".git").glob("[iH]*.lock"))


def test_a_commit_counts_though_the_hook_after_it_hangs(shop):
    shop.hook("post-commit", "sleep 100")
    with shop.hop():
        shop.edit(1, "hop")
    assert commit(shop, time_limit=3).commit == shop.git("rev-parse", "HEAD")
    assert shop.status() == []


def test_a_commit_that_comes_just_before_ours_is_not_reverted(shop):
    with shop.hop():
        shop.edit(1, "hop")
    shop.write("vat.py", "mine")
    real = os.path.realpath(shop.bin / "git")
    (shop.bin / "git").unlink()
    racing = f'case "$*" in *--file=*) env -u GIT_INDEX_FILE {real} -C {shop.root} commit -qm Mine vat.py;; esac'
    shop.write(shop.bin / "git", f'#!/bin/sh\n{racing}\nexec {real} "$@"\n').chmod(0o755)
    with pytest.raises(Refused, match="Somebody else"):
        commit(shop)
    assert shop.git("log", "-1", "--format=%s") == "Mine"


def test_it_signs_if_the_user_does(shop):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", shop.home / "key"], check=True)
    for key, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": shop.home / "key"}.items():
        shop.git("config", key, value)
    with shop.hop():
        shop.edit(1, "hop")
    commit(shop)
    assert "BEGIN SSH SIGNATURE" in shop.git("cat-file", "commit", "HEAD")


def test_a_missing_identity_is_no_work_for_a_repair(shop):
    (shop.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    with shop.hop():
        shop.edit(1, "hop")
    with pytest.raises(GitError, match="no email"):
        commit(shop)


@pytest.mark.parametrize("where", ["worktree", "detached", "unborn", "sha256", "folder", "sparse"])
def test_it_works_wherever_git_commit_does(shop, where):
    tree = shop.root
    if where == "worktree":
        tree = shop.worktree()
    elif where == "detached":
        shop.git("checkout", "-q", "--detach")
    elif where == "folder":
        tree = shop.write("apps/web/a", "x").parent
        shop.commit()
    elif where == "sparse":
        shop.write("far/a", "x")
        shop.commit()
        shop.git("sparse-checkout", "set", "--sparse-index", "near")
    else:
        tree = shop.folder / "fresh"
        shop.git("init", "-q", f"--object-format={where.replace('unborn', 'sha1')}", tree)
    shop.checkpoints = shop.checkpoints_of(tree)
    with shop.hop():
        shop.write(tree / "one", "x")
    commit(shop)
    with shop.hop():
        (tree / "one").rename(tree / "two")
    commit(shop, shop.spans[1:])
    assert [os.path.basename(path) for path in last_files(shop, tree)] == ["one", "two"]
    assert shop.status(tree) == []


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_it_refuses_while_git_is_in_the_middle_of_something(shop, command):
    side = shop.worktree()
    shop.write(side / "vat.py", "theirs")
    shop.commit(cwd=side)
    shop.write("vat.py", "ours")
    shop.commit()
    with shop.hop():
        shop.git(command, "side", check=False)
    with pytest.raises(Refused, match=f"{command} in progress"):
        commit(shop)


def test_it_refuses_without_a_repository(shop):
    shop.checkpoints = shop.checkpoints_of(shop.home)
    with pytest.raises(Refused, match="not in a git repository"):
        commit(shop)
