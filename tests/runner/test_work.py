"""Checkpoints, commits, worktrees and merges."""

import json
import sqlite3
from contextlib import closing

import pytest

from continuity.store import files
from tests.runner.helpers import column, configure, reported, run, script, statuses

WORK = "echo done > STEP.txt"


def texts(project):
    return sorted(path.name for path in project.root.glob("*.txt"))


def test_undo_takes_back_one_hop_and_keeps_all_later_work(relay):
    relay.write("list.md", "".join(f"{n}\n" for n in range(20)))
    script(relay, WORK, WORK + "; echo s2 >> list.md", WORK)
    _, second, _ = reported(relay, "billing")
    relay.write("list.md", "mine\n" + (relay.root / "list.md").read_text())
    patch = relay.run("auto", "diff", second["id"]).stdout
    assert [row for row in patch.splitlines() if row.startswith("+++")] == ["+++ b/list.md", "+++ b/s2.txt"]
    assert relay.json("auto", "undo", second["id"])["reopened"] == ["s2"]
    assert texts(relay) == ["s1.txt", "s3.txt"]
    assert (relay.root / "list.md").read_text() == "mine\n" + "".join(f"{n}\n" for n in range(20))
    assert relay.line("billing")["next"] == ["s2"]
    assert column(relay.json("report")["lines"][0]["hops"], "closed") == [["s1"], [], ["s3"]]
    assert relay.json("auto", "undo", second["id"], code=1)["reason"] == "undone"


def test_an_undo_that_conflicts_changes_nothing(relay):
    script(relay, WORK + "; echo 'rate = 21' > vat.py", WORK)
    first, *_ = reported(relay, "billing")
    relay.write("vat.py", "rate = 22\n")
    assert "vat.py" in relay.run("auto", "undo", first["id"], code=1).stderr
    assert texts(relay) == ["s1.txt", "s2.txt", "s3.txt"]
    assert relay.line("billing")["next"] == []


def test_a_repair_is_undone_with_what_it_repaired_and_by_a_commit(relay):
    script(relay, WORK, WORK + "; touch broken", "rm broken", WORK)
    hops = reported(relay, "billing", "--commit", "--verify", "test ! -e broken")
    assert relay.json("auto", "undo", hops[2]["id"])["hops"] == column(hops[1:3], "id")
    assert relay.git("log", "--format=%s").split("\n") == ["Undo: s2", "s3", "s2", "s1", "Change"]
    assert relay.git("ls-files").split() == ["s1.txt", "s3.txt", "vat.py"]
    assert relay.git("status", "--porcelain", "--", ".", ":!.continuity") == ""


def test_what_a_successor_overwrites_comes_back_though_git_never_had_it(relay):
    for number in range(80):
        relay.write(f"new/{number}", "precious\n")
    script(relay, 'for file in new/*; do echo lost > "$file"; done')
    [hop] = reported(relay, "billing", "--hops", "1", code=1)
    relay.run("auto", "undo", hop["id"])
    assert {path.read_text() for path in (relay.root / "new").iterdir()} == {"precious\n"}


def test_a_commit_has_only_the_steps_work_and_no_credentials(relay):
    relay.write("mine.md", "not yet\n")
    relay.write("vat.py", "rate = 19\n")
    script(relay, WORK + "; echo PASSWORD=hunter2 > .env")
    [hop] = reported(relay, "billing", "--commit", "--hops", "1", code=1)
    assert hop["commit"] == relay.git("rev-parse", "HEAD")
    assert relay.git("show", "--name-only", "--format=%an: %s").split("\n") == ["test: s1", "", "s1.txt"]
    assert "left out: .env" in relay.run("auto", "show", "billing").stdout
    relay.git("init", "-q", "--bare", relay.folder / "mirror")
    relay.git("push", "-q", "--mirror", relay.folder / "mirror")
    assert ".env" not in relay.git("rev-list", "--all", "--objects", cwd=relay.folder / "mirror")


def test_a_commit_hook_that_refuses_is_work_for_a_repair_hop(relay):
    relay.write(".git/hooks/pre-commit", "#!/bin/sh\ntest ! -e ugly || { echo LINT: ugly; exit 1; }\n").chmod(0o755)
    script(relay, WORK + "; touch ugly", "rm ugly", WORK)
    hops = reported(relay, "billing", "--commit")
    assert column(hops, "status") == ["rejected", "finished", "finished", "finished"]
    assert "LINT: ugly" in relay.journal("given")[1]["state"]
    assert hops[0]["commit"] is None
    assert relay.git("show", "--name-only", "--format=", hops[1]["commit"]) == "s1.txt"


def test_no_hop_starts_where_git_cannot_read_the_tree(relay):
    script(relay, WORK)
    relay.write(".git/index", "damaged")
    assert relay.json("run", "billing", code=1)["reason"] == "no_checkpoint"
    assert relay.journal("start") == []


def test_without_git_a_hop_runs_and_says_that_it_cannot_be_undone(relay):
    script(relay, WORK)
    (relay.bin / "git").unlink()
    assert "no hop can be undone" in relay.run("run", "billing").stdout
    assert statuses(relay.settled()) == ["finished"] * 3


def test_a_snapshot_of_format_1_can_still_be_restored(relay):
    relay.write("vat.py", "precious\n")
    [hop] = run(relay, "step")
    relay.git("update-ref", f"refs/continuity/{hop['id']}", relay.git("stash", "create"))
    [row] = relay.rows("automations")
    del row["spans"], row["checkpoint"]
    with closing(sqlite3.connect(relay.root / ".git/continuity/state.db")) as db, db:
        db.execute("UPDATE automations SET data = ?", [files.pack(row | {"snapshots": ["."]})])
    relay.write("vat.py", "ruined\n")
    [command] = relay.json("auto", "show", hop["id"])["restore"]
    relay.agent().shell(command)
    assert (relay.root / "vat.py").read_text() == "precious\n"


def test_three_lines_run_at_once_in_three_worktrees_and_all_merge(project):
    names = ["billing", "search", "导出 v2"]
    for number, name in enumerate(names):
        project.open_line(name, "--verify", "test -e deps/ready", steps=[f"a{number}", f"b{number}"])
    project.write(".gitignore", "deps/\n")
    project.git("add", ".gitignore")
    project.git("commit", "-qm", "Ignore")
    configure(project, "setup: mkdir deps && touch deps/ready")
    together = "touch ~/STEP; until test -e ~/a0 -a -e ~/a1 -a -e ~/a2; do sleep 0.05; done; "
    script(project, together + WORK)
    hops = reported(project, "--all", "--worktree")
    assert column(hops, "check") == ["passed"] * 6
    assert texts(project) == []
    assert len({line["tree"] for line in project.json("state")["lines"]}) == 3
    for name in names:
        project.run("done", name, "--merge")
    assert texts(project) == ["a0.txt", "a1.txt", "a2.txt", "b0.txt", "b1.txt", "b2.txt"]
    assert project.json("state")["lines"] == []
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.parametrize(("meanwhile", "reason"), [("s1.txt", "conflict"), ("broken", "check_failed")])
def test_a_merge_that_conflicts_or_fails_its_check_changes_nothing(relay, meanwhile, reason):
    script(relay, WORK)
    reported(relay, "billing", "--worktree", "--verify", "test ! -e broken")
    relay.write(meanwhile, "theirs\n")
    relay.commit()

    def everything():
        return (
            relay.git("for-each-ref"),
            relay.git("worktree", "list"),
            relay.git("status", "-s"),
            relay.line("billing"),
        )

    before = everything()
    assert relay.json("done", "billing", "--merge", code=1)["reason"] == reason
    assert everything() == before


def test_a_setup_that_fails_spends_nothing_and_is_tried_again(relay):
    script(relay, WORK)
    configure(relay, "setup: test -e ~/online")
    assert relay.json("run", "billing", "--worktree", code=1)["reason"] == "setup_failed"
    assert relay.journal("start") == []
    (relay.home / "online").touch()
    assert len(reported(relay, "billing", "--worktree")) == 3


def test_hooks_that_a_hop_cleans_away_are_put_back(relay):
    script(relay, "git clean -qxfd; " + WORK, WORK)
    assert column(reported(relay, "billing"), "status") == ["finished"] * 3
    assert "hooks" in json.loads((relay.root / ".claude/settings.local.json").read_text())


@pytest.mark.parametrize("second_try", [WORK, "echo 'fee = 1' >> vat.py"])
def test_what_its_user_threw_away_is_not_committed_with_the_next_try(relay, second_try):
    configure(relay, "max_hops: 1")
    script(relay, "echo 'rate = 0' > vat.py; touch broken", second_try)
    reported(relay, "billing", "--commit", "--verify", "test ! -e broken", code=1)
    relay.git("checkout", "vat.py")
    (relay.root / "broken").unlink()
    reported(relay, "billing", "--commit", "--hops", "1", code=1)
    assert relay.git("log", "-1", "--format=%s") == "s1"
    assert relay.git("status", "--porcelain", "--", ".", ":!.continuity") == ""


def test_a_step_whose_commit_a_later_hop_takes_back_is_committed_again(relay):
    script(relay, WORK, "git reset -q HEAD~; " + WORK, WORK)
    reported(relay, "billing", "--commit")
    assert relay.git("ls-files", "*.txt").split() == ["s1.txt", "s2.txt", "s3.txt"]


def test_a_hop_is_credited_with_a_commit_that_it_made_but_not_with_a_reset(relay):
    script(relay, WORK + "; git add s1.txt; git commit -qm Mine; git branch made", "git reset -q HEAD~", WORK)
    assert column(reported(relay, "billing"), "commit") == [relay.git("rev-parse", "made"), None, None]


def test_a_later_run_commits_in_the_lines_worktree_too_and_state_advises_the_merge(relay):
    script(relay, WORK)
    reported(relay, "billing", "--worktree", "--hops", "1", code=1)
    reported(relay, "billing")
    assert relay.git("log", "--format=%s", "main..continuity/billing").split() == ["s3", "s2", "s1"]
    assert "`continuity done billing --merge`" in relay.run("state").stdout


def test_a_file_that_the_check_created_is_work_once_a_hop_changes_it(relay):
    script(relay, "echo pinned >> deps.lock", WORK)
    hops = reported(relay, "billing", "--worktree", "--verify", "test -e deps.lock || echo new > deps.lock")
    assert hops[0]["files"] == ["deps.lock"]
    relay.run("done", "billing", "--merge")
    assert relay.git("show", "HEAD:deps.lock") == "new\npinned"


def test_rejected_work_that_was_repaired_is_not_undone_alone(relay):
    script(relay, WORK + "; touch broken", "rm broken", WORK)
    rejected, repair, *_ = reported(relay, "billing", "--verify", "test ! -e broken")
    assert f"auto undo {repair['id']}" in relay.run("auto", "undo", rejected["id"], code=1).stderr
    assert texts(relay) == ["s1.txt", "s2.txt", "s3.txt"]
