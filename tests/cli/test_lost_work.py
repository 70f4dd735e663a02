"""A closed step whose work has left the tree."""

import pytest

STEPS = ("Round the rate", "Add the exporter", "Raise the rate", "Tidy up")


def hand_off(agent, closed):
    agent.hand_off("billing", *STEPS[closed:])
    agent.stop()


@pytest.fixture
def worked(project):
    """On a branch, one step has changed vat.py and the next has made export.py. Nothing is committed."""
    project.write(".git/info/exclude", ".continuity/\n")
    project.git("switch", "-qc", "feature")
    project.open_line(steps=STEPS)
    project.worker = agent = project.agent("billing")
    agent.write("vat.py", "rate = 21\n")
    hand_off(agent, 1)
    agent.shell("echo 'export()' > export.py")
    hand_off(agent, 2)
    yield project
    assert not project.faults()


def lost(box, name="billing"):
    return [reason.split('"')[1] for reason in box.line(name)["stale"] if "has left the tree" in reason]


@pytest.mark.parametrize(
    ("commands", "steps"),
    [
        (["reset --hard"], STEPS[:1]),
        (["checkout -- ."], STEPS[:1]),
        (["clean -fd"], STEPS[1:2]),
        (["stash -u"], STEPS[:2]),
        (["stash -u", "stash pop"], ()),
        (["add -A", "commit -m Work", "reset --hard HEAD~"], STEPS[:2]),
        (["add -A", "commit -m Work", "switch main"], STEPS[:2]),
        (["add -A", "commit -m Work", "commit --amend -m Other"], ()),
        (["add -A", "commit -m Work", "switch main", "commit --allow-empty -m Else", "rebase main feature"], ()),
        (["add -A", "commit -m Work", "switch main", "merge --squash feature", "commit -m All"], ()),
        (["add -A", "mv export.py exporter.py"], ()),
    ],
)
def test_what_git_does_to_it(worked, commands, steps):
    for command in commands:
        worked.git(*command.split())
    assert lost(worked) == list(steps)


def test_further_edits_are_no_alarm_and_going_back_names_only_the_later_step(worked):
    worked.commit()
    worked.worker.write("vat.py", "rate = 22\n")
    hand_off(worked.worker, 3)
    worked.write("export.py", "all new\n")
    assert lost(worked) == []
    worked.git("checkout", "vat.py")
    assert 'the work of "Raise the rate" has left the tree (vat.py)' in worked.run("state").stdout
    assert lost(worked) == ["Raise the rate"]


def test_a_handoff_does_not_cover_it_up_but_a_review_does(worked):
    worked.worker.shell("git checkout -- .")
    worked.worker.write("vat.py", "rate = 20\nraised = True\n")
    hand_off(worked.worker, 3)
    assert lost(worked) == ["Round the rate"]
    assert worked.json("handoff", "billing")["changed"]
    assert worked.line("billing")["stale"] == []


def test_a_later_step_may_take_work_back_on_purpose(worked):
    worked.worker.use("Bash", {"command": "rm export.py"}, lambda: (worked.root / "export.py").unlink() or "")
    worked.worker.write("vat.py", "rate = 20\n")
    hand_off(worked.worker, 3)
    assert worked.line("billing")["stale"] == []


def test_a_stash_around_a_test_run_is_no_loss(worked):
    worked.worker.shell("git stash -u")
    worked.worker.shell("git stash pop")
    worked.worker.write("vat.py", "rate = 22\n")
    hand_off(worked.worker, 3)
    assert worked.line("billing")["stale"] == []


def test_a_step_that_is_open_again_does_not_count(worked):
    worked.git("clean", "-fd")
    worked.run("handoff", "billing", "-", stdin=worked.run("log", "billing", "--show", "2").stdout)
    assert worked.line("billing")["stale"] == []


def test_a_persons_step_counts_beside_listed_files_and_under_a_new_name(project):
    project.open_line("billing", "--file", "README.md", steps=STEPS)
    project.write("vat.py", "rate = 21\n")
    project.run("handoff", "billing", "--done", "1")
    project.run("rename", "billing", "invoices")
    project.git("checkout", "vat.py")
    assert lost(project, "invoices") == ["Round the rate"]
