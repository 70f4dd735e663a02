"""`import PLAN`, and a line that follows its plan with no hop."""

import os

import pytest

from continuity.ops.plans import edits
from continuity.ops.project import Project
from continuity.store.paths import Store
from tests.plans import samples
from tests.plans.conftest import PLAN
from tests.plans.helpers import boxes, edit, replacing


def imported(project, *arguments):
    return project.json("import", *(arguments or ["PLAN.md"]))["next"]


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("01-checklist-plan.md", ["T003 Index varieties by sowing month", "T004 Add the month picker"]),
        ("01b-stories.json", ["Index varieties by sowing month"]),
        ("01c-headed-tasks.md", ["Task 1: Month index", "Task 2: Month picker"]),
    ],
)
def test_the_public_kinds_of_plan(project, shared, name, steps):
    result = project.json("import", shared / "inputs" / name, "--line", "x")
    assert result["next"] == steps
    assert result["goal"].rstrip(".") == "Gardeners can search the catalogue by sowing month"


def test_import_makes_the_store_and_shows_what_it_read(sandbox):
    path = sandbox.write("docs/bells.md", samples.RALPHEX)
    said = sandbox.run("import", "docs/bells.md").stdout
    assert "2. Iteration 2: Ring the bell" in said
    assert 'Left out: 1 from line 8, under "Success criteria"' in said
    assert "make test\n  make lint" in said
    assert sandbox.rows("approvals") == []
    assert path.read_text() == samples.RALPHEX
    state = sandbox.run("state", "--line", "bells").stdout
    assert "docs/bells.md, lines 10-12" in state
    assert "- [ ] reject overlaps" in state


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("PLAN.md", b"# Garden\n\nSome thoughts.\n", "PLAN.md has no task"),
        ("prd.json", b'{"userStories": [', "prd.json:1: this is not valid JSON"),
        ("PLAN.md", "- [ ] dig\n".encode("utf-16"), "Save it as UTF-8"),
        ("PLAN.md", b"- [ ] dig\n" + b"x" * (2 << 20), "2 MiB at most"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("command", ["run", "import"])
def test_bad_input_is_named_and_nothing_is_set_up(sandbox, command, name, data, said):
    (sandbox.root / name).write_bytes(data)
    assert said in sandbox.run(command, name, code=1).stderr
    assert (sandbox.root / name).read_bytes() == data
    assert not (sandbox.root / ".continuity").exists()


def test_a_title_that_says_nothing_gives_way_to_the_plans_path(project):
    project.write("specs/bells/tasks.md", "# TODO\n- [ ] Ring\n")
    assert project.json("import", "specs/bells/tasks.md")["goal"] == "Every task in specs/bells/tasks.md is done."


def test_import_names_the_steps_that_it_doubts(project):
    project.write("PLAN.md", "## Phase 1\n- [ ] Dig\n## Phase 2\n- [ ] Sow\n## Tarkistus\n- [ ] It grows\n")
    assert 'Taken in doubt: 1 from line 6, under "Tarkistus"' in project.run("import", "PLAN.md").stdout
    edit(project.root / "PLAN.md", "Tarkistus", "Tarkistus (skipped)")
    assert project.json("import", "PLAN.md")["next"] == ["Dig", "Sow"]


@pytest.mark.parametrize(("detail", "is_told"), [("- [ ] deep", True), ("Deep.", False)])
def test_only_a_task_with_a_mark_is_said_to_be_tickable(project, detail, is_told):
    project.write("PLAN.md", f"## Task 1: Dig\n{detail}\n")
    project.run("import", "PLAN.md")
    assert ("Ticking this task" in project.run("state", "--line", "plan").stdout) == is_told


def test_more_tasks_than_a_line_holds_can_be_taken_in_parts(project):
    rows = [f"- [ ] Plant bed {number} {os.urandom(100).hex()}\n" for number in range(1400)]
    project.write("PLAN.md", "## North\n" + "".join(rows[:9]) + "## South\n" + "".join(rows[9:]))
    assert "--steps-from HEADING" in project.run("import", "PLAN.md", code=1).stderr
    assert project.rows("plans") == []
    assert len(imported(project, "PLAN.md", "--steps-from", "North")) == 9
    assert len(imported(project)) == 9


def test_a_closed_step_is_ticked_and_every_other_byte_stays(project):
    data = b"\xef\xbb\xbf# J\xc3\xa4ten\r\n\r\n* [ ] dig  \r\n* [ ] sow\n\t"
    real = project.write("notes/real.md", "")
    real.write_bytes(data)
    real.chmod(0o640)
    (project.root / "PLAN.md").symlink_to("notes/real.md")
    imported(project)
    project.run("handoff", "plan", "--done", "1")
    assert real.read_bytes() == data.replace(b"[ ] dig", b"[x] dig")
    assert real.stat().st_mode & 0o777 == 0o640
    assert (project.root / "PLAN.md").is_symlink()
    assert project.line("plan")["stale"] == []


def test_its_users_edits_are_followed(garden):
    imported(garden)
    garden.write("PLAN.md", "# Garden\n\n- [ ] weed\n- [x] dig\n- [ ] sow the beans\n  - in rows\n- [ ] net\n")
    assert "PLAN.md has changed" in garden.run("state").stdout
    assert imported(garden) == ["weed", "sow the beans", "net"]
    assert garden.json("state", "--line", "plan")["lines"][0]["done"] == ["dig"]
    garden.write("PLAN.md", "# Garden\n\n- [ ] net\n- [ ] dig\n- [ ] weed\n- [ ] sow the beans\n")
    assert imported(garden) == ["net", "dig", "weed", "sow the beans"]
    assert garden.line("plan")["remarks"] == []


def test_tasks_with_equal_titles_are_kept_apart(project):
    plan = project.write("PLAN.md", "## A\n- [ ] test\n## B\n- [ ] test\n- [ ] test\n")
    assert imported(project) == ["test", "test (B)", "test (2)"]
    project.run("handoff", "plan", "--done", "2")
    assert boxes(plan) == "_x_"
    edit(plan, "- [x] test\n", "")
    assert imported(project) == ["test", "test (2)"]
    project.run("handoff", "plan", "--done", "2")
    assert boxes(plan) == "_x"


def test_a_task_with_no_box_is_done_once(project):
    plan = project.write("PLAN.md", "## Task 1: Dig\n## Task 2: Sow\n")
    imported(project)
    project.run("handoff", "plan", "--done", "1")
    assert plan.read_text() == "## Task 1: Dig\n## Task 2: Sow\n"
    project.write("PLAN.md", "## Task 1: Weed\n## Task 2: Dig\n## Task 3: Sow\n")
    assert imported(project) == ["Task 1: Weed", "Task 3: Sow"]
    project.write("PLAN.md", "## Task 1: Weed\n## Task 2: Dig again\n## Task 3: Sow\n")
    assert imported(project) == ["Task 1: Weed", "Task 2: Dig again", "Task 3: Sow"]


def test_a_tick_that_git_took_away_is_put_back(garden):
    imported(garden)
    garden.run("handoff", "plan", "--done", "1")
    garden.git("checkout", "PLAN.md")
    assert imported(garden) == ["sow", "water"]
    assert boxes(garden.plan) == "x__"


def test_a_dropped_step_is_neither_ticked_nor_handed_out_again(garden):
    imported(garden)
    garden.run("handoff", "plan", "--next", "sow", "--next", "water")
    assert "Left out: 1 from line 3, dropped from plan" in garden.run("import", "PLAN.md").stdout
    assert garden.plan.read_text() == PLAN


def test_a_step_that_was_split_is_ticked_with_its_last_part(project):
    plan = project.write("PLAN.md", "- [ ] Write the tide parser and the tide chart\n")
    imported(project)
    project.run("handoff", "plan", "--next", "Write the tide parser", "--next", "Write the tide chart")
    project.run("handoff", "plan", "--done", "1")
    assert boxes(plan) == "_"
    project.run("handoff", "plan", "--done", "1")
    assert boxes(plan) == "x"


def test_a_reworded_task_is_not_reported_as_dropped(project):
    plan = project.write("PLAN.md", "- [ ] T1 Dig the bed\n- [ ] T2 Sow the early beans\n")
    imported(project)
    edit(plan, "beans", "peas")
    assert "dropped" not in project.run("handoff", "plan", "--done", "1").stdout
    assert project.line("plan")["next"] == ["T2 Sow the early peas"]


def test_a_plan_that_keeps_changing_is_never_overwritten(garden, monkeypatch):
    imported(garden)
    garden.run("handoff", "plan", "--done", "1")
    garden.git("checkout", "PLAN.md")
    real_fsync = os.fsync

    def its_user_saves(descriptor):
        garden.plan.write_text(garden.plan.read_text() + "\nMore.\n")
        real_fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", its_user_saves)
        said = edits.follow(Project(Store(str(garden.root))), "plan")
    assert "it kept changing" in said
    assert "`continuity run plan`" in said
    assert garden.plan.read_text() == PLAN + "\nMore.\n" * 3
    assert imported(garden) == ["sow", "water"]
    assert garden.plan.read_text() == PLAN.replace("[ ]", "[x]", 1) + "\nMore.\n" * 3


def test_two_plans_cannot_have_one_name(project):
    for folder in ("a", "b"):
        project.write(f"{folder}/beds.md", f"- [ ] dig {folder}\n")
    imported(project, "a/beds.md")
    assert "--line" in project.run("import", "b/beds.md", code=1).stderr
    assert imported(project, "b/beds.md", "--line", "other") == ["dig b"]
    assert project.json("import", "b/beds.md")["line"] == "other"
    assert "follows a/beds.md already" in project.run("import", "a/beds.md", "--line", "third", code=1).stderr


def test_the_link_follows_a_rename_a_move_and_a_removal(garden):
    imported(garden)
    garden.run("rename", "plan", "beds")
    moved = garden.plan.rename(garden.root / "BEDS-PLAN.md")
    assert "continuity import PLAN --line beds" in garden.run("handoff", "beds", "--done", "1").stdout
    assert imported(garden, "BEDS-PLAN.md", "--line", "beds") == ["sow", "water"]
    assert boxes(moved) == "x__"
    garden.run("remove", "beds")
    assert garden.rows("plans") == []


def test_a_teammates_line_joins_its_plan(garden):
    imported(garden)
    garden.run("handoff", "plan", "--done", "1")
    garden.forget_record()
    assert imported(garden) == ["sow", "water"]
    garden.run("handoff", "plan", "--done", "1")
    assert boxes(garden.plan) == "xx_"


def test_done_sees_a_new_task_and_a_new_task_reopens_a_closed_line(project):
    plan = project.write("PLAN.md", "- [x] dig\n")
    imported(project)
    plan.write_text("- [x] dig\n- [ ] sow\n")
    assert "1 open step" in project.run("done", "plan", code=1).stderr
    project.run("handoff", "plan", "--done", "1")
    project.run("done", "plan")
    edit(plan, "sow\n", "sow\n- [ ] water\n")
    assert imported(project) == ["water"]
    assert project.line("plan")["status"] == "open"


def test_a_credential_in_a_plan_reaches_neither_the_bundle_nor_a_session(project):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL2nR4"
    project.write("PLAN.md", f"- [ ] Log in with {token}\n  - or {token}\n")
    assert token not in project.run("import", "PLAN.md").stdout
    assert token not in project.bundle("plan").read_text()
    assert token not in project.run("state", "--line", "plan").stdout


def test_an_attended_session_gets_its_users_edits_and_closes_a_step_by_a_tick(garden):
    imported(garden)
    edit(garden.plan, "- [ ] dig", "- [ ] weed\n- [ ] dig")
    agent = garden.agent("plan")
    assert garden.line("plan")["next"] == ["weed", "dig", "sow", "water"]
    agent.shell(replacing("[ ] weed", "[x] weed"))
    assert not agent.stop().refusal
    assert garden.line("plan")["next"] == ["dig", "sow", "water"]
    agent.prompt("Go on")
    agent.shell("continuity handoff plan --done 1")
    assert not agent.stop().refusal
    assert boxes(garden.plan) == "xx__"
