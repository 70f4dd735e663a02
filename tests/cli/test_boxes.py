"""Sealing a document whose boxes and steps do not agree."""

import pytest

from continuity.bundle import document, tidying

GOAL = "## Goal\nThe menu prints.\n\n"
PARENT = "## Next\n1. List the dishes\n   - [x] soups\n   - [x] puddings\n2. Set the prices\n"
ASIDES = "## Next\n- [ ] Set the prices\n\n### Done in week 1\n- [May] Chose a font\n\n### Later\n- [ ] Add pictures\n"


@pytest.mark.parametrize(
    "body",
    [
        "## Phase 1\n- [x] Soups\n- [ ] Prices\n",
        "- [ ] Prices\n",
        "## Next\n- [x] Soups\n\n## Phase 2\n1. [ ] Prices\n",
        "## Done\n- [x] Soups\n### Phase 2\n* [ ] Prices\n",
        "## Next\n- [x] Soups\n  - [ ] Prices\n",
    ],
)
def test_open_boxes_are_never_sealed_as_no_step(project, body):
    text = GOAL + body
    project.write("plan.md", text)
    result = project.json("handoff", "menu", "plan.md", code=1)
    assert result["reason"] == "open_boxes"
    assert result["message"].startswith(f"plan.md:{len(text.splitlines())}: ")
    assert not project.bundle("menu").exists()


def test_the_last_step_does_not_close_over_open_boxes(project):
    project.run("handoff", "menu", "-", stdin=f"{GOAL}## Next\n- Soups\n\n## Phase 2\n- [ ] Prices\n")
    assert project.json("handoff", "menu", "--done", "1", code=1)["reason"] == "open_boxes"
    bundle = project.bundle("menu")
    bundle.write_text(bundle.read_text().replace("- Soups", "- [x] Soups"))
    assert project.json("done", "menu", code=1)["reason"] == "open_boxes"
    assert project.json("done", "menu", "--force")["status"] == "done"


@pytest.mark.parametrize("body", [PARENT, ASIDES])
def test_only_work_is_sealed_as_steps_and_no_word_is_lost(project, body):
    project.run("handoff", "menu", "-", stdin=GOAL + body)
    assert project.line("menu")["next"] == ["Set the prices"]
    assert set(body.split()) - {"###"} <= set(project.bundle("menu").read_text().split())
    project.run("handoff", "menu", "--done", "1")
    assert project.json("done", "menu")["status"] == "done"


@pytest.mark.parametrize("body", [PARENT, ASIDES])
def test_steps_that_were_open_stay_open(body):
    standing = document.parse(GOAL + body, "b.md").next
    assert len(standing) > 1
    assert tidying.tidied(GOAL + body, "b.md", standing) == GOAL + body


def test_a_step_given_as_an_option_stays_open(project):
    steps = ("List the dishes\n- [x] soups", "Set the prices")
    project.open_line("menu", steps=steps)
    assert project.line("menu")["next"] == list(steps)


@pytest.mark.parametrize("name", ["06-finished-parent.md", "06b-not-steps.md"])
def test_shared_inputs(project, shared, name):
    project.run("handoff", "rota", shared / "inputs" / name)
    assert [step.splitlines()[0] for step in project.line("rota")["next"]] == ["Lay out the page"]
