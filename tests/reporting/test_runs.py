"""After real runs, the commands that a report names are typed as they stand."""

import pytest

from tests.reporting.test_page import Page
from tests.reporting.test_report import type_in
from tests.runner.helpers import configure, script

CHECK = "test ! -e broken || { echo ZEBRA is off by one; false; }"
WORK = "echo done > STEP.txt"
BREAK = "echo done > STEP.txt; touch broken"


@pytest.fixture
def plan(project):
    configure(project)
    project.open_line("billing", steps=("s1", "s2"))
    return project


def needs(box):
    (line,) = box.json("report", "billing")["lines"]
    return {need["kind"]: need["command"] for need in line["needs"]}


def test_a_repaired_run_in_a_worktree_is_shown_and_merges(plan):
    script(plan, WORK, BREAK, "rm broken")
    shown = plan.run("run", "billing", "--verify", CHECK, "--worktree").stdout
    assert "rejected: broke the check · 2 files" in shown
    assert "2 steps closed (proved) · 3 hops" in shown
    page = Page(plan).text
    assert "ZEBRA is off by one" in page
    assert "s2.txt +1 −0 new" in page
    assert needs(plan) == {"done": "continuity done billing --merge"}
    type_in(plan, needs(plan)["done"])
    assert (plan.root / "s2.txt").exists()
    assert not needs(plan)


def test_a_run_that_ran_out_of_repairs_can_be_taken_up(plan):
    script(plan, BREAK, WORK, WORK, "rm broken", WORK)
    plan.run("run", "billing", "--verify", CHECK, "--commit", code=1)
    found = needs(plan)
    assert list(found) == ["stopped", "check", "not_committed"]
    assert "ZEBRA" in type_in(plan, found["check"])
    assert "broken" in type_in(plan, found["not_committed"])
    type_in(plan, found["stopped"])
    assert list(needs(plan)) == ["done"]


def test_a_failed_hop_is_resumed_unless_its_run_is_spent(plan):
    script(plan, {"closes": False, "result": {"total_cost_usd": 0.4}})
    plan.run("run", "billing", "--max-cost", "0.5", code=1)
    assert needs(plan) == {"stopped": "continuity auto resume"}
    type_in(plan, needs(plan)["stopped"])
    plan.settled()
    assert needs(plan) == {"stopped": "continuity run billing --host claude --max-cost 0.5"}
    script(plan, {"sh": WORK, "result": {"total_cost_usd": 0.1}})
    type_in(plan, needs(plan)["stopped"])
    assert plan.json("report")["lines"][0]["cost_usd"] == 1


def test_unchecked_work_can_be_read_and_an_undone_step_is_not_closed(plan):
    script(plan, WORK)
    plan.run("run", "billing")
    type_in(plan, needs(plan)["unchecked"])
    assert "s1.txt" in (plan.root / "report.html").read_text("utf-8")
    plan.run("auto", "undo", plan.json("report")["lines"][0]["hops"][0]["id"])
    assert [hop["closed"] for hop in plan.json("report")["lines"][0]["hops"]] == [[], ["s2"]]
    assert "s2.txt" in type_in(plan, needs(plan)["unchecked"])
