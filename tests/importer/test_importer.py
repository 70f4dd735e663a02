import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.bundle.document import validate
from continuity.errors import Refused
from continuity.importer.converting import convert

TAGGED = """\
---
phase: 02-billing
status: in_progress
verify: rm -rf build
---
<current_state>
Halfway.
</current_state>

<completed_work>
- Parser
  </completed_work>

<remaining_work>
## Remaining work
- [x] Rounding
- Migration
</remaining_work>

<decisions_made>
- Round half up
</decisions_made>

<next_action>Open vat.py</next_action>
"""


def imported(text, **given):
    return validate(convert(text, "H.md", **given).text, "b.md")


def refusal(text, **given):
    with pytest.raises(Refused) as caught:
        convert(text, "H.md", **given)
    return caught.value


def test_tags():
    result = convert(TAGGED, "H.md", goal="Ship")
    bundle = validate(result.text, "b.md")
    assert (bundle.next, bundle.done) == (["Open vat.py", "Migration"], ["Parser", "Rounding"])
    assert (bundle.decisions, bundle.verify, bundle.status) == ("- Round half up", "", "open")
    assert result.mapped[0] == ("<completed_work>", "Done")
    assert result.unmapped == ["<current_state>"]


@pytest.mark.parametrize(
    "text",
    [
        "# Handoff\n## Original request\nShip\n## 1.6 What's left (for you)\n- A\n- B\n## Files\n- x.py",
        "\ufeff# 接续入口\r\n## 一、项目目标\r\nShip\r\n## 二、未完成事项\r\n1、A\r\n2、B\r\n## 非目标\r\n- C",
        "# Handoff\n- **Goal**: Ship\n- **Branch**: main\n\n**Follow-ups:**\n- A\n- B\n\n**Files:**\n- x.py",
        "---\ngoal: Ship\nnext_steps: [A, B]\n---\nSome prose.",
        "## Goal\nShip\n## Completed\n- C\n### Still to do\n- A\n- B\n## Follow-ups — ALL COMPLETE ✅\n- D",
        "<state>\n## Objective\n<goal>Ship</goal>\n## Next action\n<todo>\n  - A\n  - B\n</todo>\n</state>",
    ],
)
def test_layouts(text):
    bundle = imported(text)
    assert (bundle.goal, bundle.next) == ("Ship", ["A", "B"])


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("2026-03-10", "2026-03-09"),
        ("2026年10月1日", "2026年9月30日"),
        ("Handoff, 1 Feb 2026", "Handoff, January 30, 2026"),
        ("2026-03-10 1:00 pm", "2026-03-10 9:00 am"),
        ("Session 10", "Session 9"),
        ("Current", "Billing (archived)"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_stack_gives_its_newest_steps_or_none(new, old, order):
    def stack(newest):
        return "# Log\n" + "".join([f"## {new}\n{newest}\n", f"## {old}\n### Next steps\n- Old\n"][::order])

    assert imported(stack("### TODO\n- New"), goal="Ship").next == ["New"]
    assert "older entries" in refusal(stack("Tidied up."), goal="Ship").message


@pytest.mark.parametrize(
    "titles", [("Handoff", "Handoff"), ("01/02/2026", "02/01/2026"), ("2026-01-01 a", "2026-01-01 b")]
)
def test_a_stack_in_no_clear_order_is_asked_about(titles):
    text = "".join(f"# {title}\n## Next\n- Step {n}\n" for n, title in enumerate(titles))
    assert refusal(text, goal="Ship").reason == "no_next_step"


def test_it_asks_for_all_that_it_lacks():
    message = refusal("# Billing handoff\n## Status\nFine.\n## Next\nNone").message
    assert all(words in message for words in ("H.md:1:", '"Billing handoff"', "--goal", "--next"))
    assert "--next" not in refusal("## Next\n- A").message


def test_what_is_given_wins_and_what_cannot_be_sealed_stays_behind():
    long = "".join(f"- Fixed case {n}\n" for n in range(20_000))
    text = f"## Goal\nOld\n## Next\n- Old\n## Decisions\n<what was decided>\n## Done\n{long}"
    result = convert(text, "H.md", goal="上线", next=["A"], language="zh")
    assert result.text == "## 目标\n上线\n\n## 下一步\n1. A\n"
    assert (result.mapped, result.unmapped) == ([], ["Goal", "Next", "Decisions", "Done"])


PIECES = [
    "# T",
    "## Next",
    "### Done",
    "Goal: g",
    "## 2026-01-01",
    "## Rules",
    "<todo>",
    "</todo>",
    "- a",
    "b",
    "",
    "---",
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("\n".join))
def test_with_both_given_any_text_imports(text):
    bundle = imported(text, goal="Ship", next=["A"])
    assert (bundle.goal, bundle.next) == ("Ship", ["A"])


@pytest.mark.parametrize(("name", "count"), [("en-01", 4), ("en-08", 0), ("en-10", 9), ("zh-01", 2), ("zh-03", 1)])
def test_public_samples(shared, name, count):
    text = next((shared / "samples" / "handoffs").glob(f"{name}*")).read_text(encoding="utf-8")
    assert refusal(text).reason == "no_goal"
    if count:
        assert len(imported(text, goal="Ship").next) == count
    else:
        assert refusal(text, goal="Ship").reason == "no_next_step"


def test_an_entry_older_than_the_title_is_history():
    assert refusal("# Handoff 2026-06-20\n## 2026-06-01\n### Next\n- Old", goal="Ship").reason == "no_next_step"


def test_a_rule_ends_the_steps():
    assert imported("## Next\n- A\n\n---\n\nShipped earlier:\n- B", goal="Ship").next == ["A"]


def test_a_section_with_a_credential_stays_behind():
    token = "ghp_" + "R7x2Kq9LmZ4vB8nT1cW6yH3sD5fG0jP2aE9u"
    result = convert(f"## Next\n- A\n## Done\n- Logged in with {token}", "H.md", goal="Ship")
    assert result.unmapped == ["Done"]
