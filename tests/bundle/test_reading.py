import pytest

from continuity.bundle.document import parse, validate
from continuity.bundle.values import MAX_BYTES
from continuity.errors import Refused


def read(text):
    return parse(text, "b.md")


def refusal(text):
    with pytest.raises(Refused) as caught:
        validate(text, "b.md")
    return caught.value.reason, int(caught.value.message.split(":")[1])


@pytest.mark.parametrize(
    "text",
    [
        "## Goal\nShip\n## Next\n1. A\n2. B",
        "\ufeff# Title\r\n\r\n### 1. GOAL:\r\nShip\r\n\r\n---\r\n### 2) 🚀 Next steps (in order) ###\r\n* A\r\n* B\r\n",
        "#目标\nShip\n##二、下一步（唯一）\n1、A\n2、B\n",
        "## 目标 / Goal\nShip\n## 待办\n• A\n• B\n## 其他\n- C",
        "**Goal**\nShip\n\n**Next:**\n1) A\n2) B\n\n**Notes**\n- C",
        "Goal: Ship\nNext:\n- [ ] A\n- [ ] B\nNotes:\n- C",
        "# Handoff\n**Goal:** Ship\n**Next steps**:\nA\nB",
        "**Goal: Ship**\n## Next\n- A\n## Notes\nx\n## Next\n- B",
        "目标：Ship\n下一步：\n（1）A\n（2）B",
        "Goal\n====\nShip\n\nNext\n----\n- A\n- B\n\nNotes\n-----\n- C",
        "# Goal: Ship\n## Next\n### 1. A\n### 2. B\n",
        "---\n## Goal\nShip\n---\n## Next\n### Now\n- A\n### Done\n- C\n## Next\n- B\n## Done",
        "## Goal\n<!-- say\n\n## Next\nwhat -->\nShip <!-- x -->\n## Next\n- A\n<!-- - C -->\n- B",
        "## Goal\nShip\n## Notes\n```\n## Goal\n<<<<<<< x\n```\n## Next\nStep 1: A\nStep 2: B",
        "## Goal\nShip\n## Next\n| # | Step | Status |\n|--|--|--|\n| 1 | C | ✅ |\n| 2 | A | |\n| 3 | B | 未完成 |",
        "## Goal\nShip\n## Next\n**1. A**\n**2. B**\n## Decisions\nGoal: speed\n### Goal\nNext: nothing",
    ],
)
def test_layouts(text):
    bundle = validate(text, "b.md")
    assert (bundle.goal, bundle.next) == ("Ship", ["A", "B"])


@pytest.mark.parametrize(
    "step",
    [
        "✅ A",
        "~~A~~",
        "A [complete]",
        "[x] A",
        "A ✅",
        "A (done)",
        "A — done",
        "DONE: A",
        "A: DONE",
        "A：已完成",
        "DONE - A",
        "A（已完成）",
        "【已完成】A",
        "**DONE:** A",
        "A ✅ (commit 1a2b)",
        "A (done in 1a2b3c)",
        "~~A~~ ✅",
        "A - **Done**",
    ],
)
def test_done_marks(step):
    bundle = read(f"## Next\n1. {step}\n2. B")
    assert (bundle.done, bundle.next) == (["A"], ["B"])


@pytest.mark.parametrize(
    "step",
    [
        "Move orders from pending → completed",
        "Move orders from pending -> completed",
        "Make the worker emit DONE",
        "DONE flag must be renamed",
        "**DONE** flag must be renamed",
        "Call finish(done)",
        "Rename the label to [done]",
        "Swap ❌ → ✅",
        "Set status: DONE",
        "订单状态 待处理 → 已完成",
        "已完成 列表要分页",
        "D 未完成",
        "D not done",
        "D NOT DONE",
        "D (not done)",
        "Get it done",
        "Mark the job as DONE",
        "Done button is grey",
        "Complete the form",
        "完成迁移",
        "确认迁移已完成",
        "Use ~~a~~ b",
        "~~a~~ b instead",
        "Print a ✅",
        "A (done when tests pass)",
        "Set status: done",
        "None of the tests run",
        "A (partially done)",
        "[x](http://x) link",
        "无法登录的问题",
        "已完成的订单要归档",
    ],
)
def test_open_steps(step):
    assert read(f"## Next\n1. {step}").next == [step]


@pytest.mark.parametrize("none", ["None", "无", "(none)", "- None.", "_None_", "1.", "None. Waiting for review."])
def test_no_step(none):
    assert read(f"## Next\n{none}\n").next == []


def test_steps_keep_their_parts_and_prose_stays_in_view():
    bundle = read(
        "## Next\nIn order:\n1. A\n   - [x] a\n   more\n2. B\nwrapped\n```\n- x\n```\n\nAsk first.\n## Misc\nx"
    )
    assert bundle.next == ["A\n- [x] a\nmore", "B\nwrapped\n```\n- x\n```"]
    assert bundle.other == [["Next", "In order:\n\nAsk first."], ["Misc", "x"]]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("verify: make fix #12", "verify", "make fix #12"),
        ('verify: grep "a # b" f', "verify", 'grep "a # b" f'),
        ("verify: make  # quick", "verify", "make"),
        ("verify: true", "verify", "true"),
        ("verify: |\n  a\n  # b", "verify", "a\n# b"),
        ("files: 123e456", "files", ["123e456"]),
        ("files:\n- 0123456\n- b", "files", ["0123456", "b"]),
        ("Status: Blocked # why", "status", "blocked"),
        ("budget: 30", "budget", 30),
        ("stamp:\n  commit: 123e456", "stamp", {"commit": "123e456"}),
        ("stamp: ...", "stamp", {}),
        ("stamp: {a: [\n  b: *c", "stamp", {}),
    ],
)
def test_keys(line, field, value):
    assert getattr(read(f"---\n{line}\n---\n"), field) == value


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("status: wip", "bad_bundle"),
        ("format: 2", "newer_format"),
        ("budget: many", "bad_bundle"),
        ("verify: [ -f x ]", "bad_bundle"),
        ("verify: ! grep x", "bad_bundle"),
        ("verify: a: b", "bad_bundle"),
        ('verify: "open', "bad_bundle"),
        ("files: a.py, b.py", "bad_bundle"),
        ("a: &a [x]\nb: [*a, *a]", "bad_bundle"),
        pytest.param("a: " + "[" * 9000, "bad_bundle", id="deep"),
        ("<<<<<<< HEAD", "conflict_markers"),
        ("verify: <the command>", "placeholder"),
    ],
)
def test_bad_keys(line, reason):
    assert refusal(f"---\nowner: me\n{line}\n---\n## Goal\nShip") == (reason, 3)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (">>>>>>> theirs", "conflict_markers"),
        ("> " * 99 + "x", "bad_bundle"),
        ("```\nx", "bad_bundle"),
        ("1. TODO", "placeholder"),
        ("- [ ] {{ step }}", "placeholder"),
        ("...", "placeholder"),
        ("1. <第一步>", "placeholder"),
        ("So. " + "I will now fix it. " * 5, "repetition"),
        ("- Check the logs again\n" * 5, "repetition"),
        ("好，" + "我会继续处理" * 5, "repetition"),
        ("the " * 40, "repetition"),
    ],
)
def test_refused_bodies(body, reason):
    assert refusal(f"## Goal\nShip\n## Next\n{body}") == (reason, 4)


def test_refused_goals():
    assert refusal("\n## Goal\n<!-- x -->\n## Next\n- A") == ("no_goal", 2)
    assert refusal("## Goal\n<one sentence: what is true when this work is done>") == ("placeholder", 2)
    assert refusal("## Goal\nShip\n## Constraints\n- <what must not change>") == ("placeholder", 4)
    assert refusal("## Goal\n" + "长" * (MAX_BYTES // 3)) == ("too_large", 1)


@pytest.mark.parametrize(
    "body",
    [
        "Return List<T>, fix the TODO in `{{ x }}`, run git show <the commit>",
        '<details open>\n<img src="a b">\n<br />\n<https://example.com>\n</details>',
        "I will now fix it. " * 4,
        "| a | b |\n|---|---|\n" + "| not run | not run |\n" * 9,
        "- " * 60 + "\n" + "=" * 70,
        "```\n" + "retry the call\n" * 9 + "```",
        "0 0 0 0 0 0 0 0 0 0 0 0 0 0, 1.0.0.0.0.0.0, " + "1 ms, " * 30,
        "".join(f"- Shard {n} is fine\n" for n in range(20)),
        "pass, pass, pass, pass, pass, pass",
    ],
)
def test_no_false_alarm(body):
    assert validate(f"## Goal\nShip\n## Decisions\n{body}", "b.md").goal == "Ship"


def test_a_table_below_the_steps_is_not_more_steps():
    table = "| Host | Port |\n|--|--|\n| a | 1 |"
    bundle = read(f"## Next\n1. A\n\n{table}")
    assert (bundle.next, bundle.other) == (["A"], [["Next", table]])


def test_a_bundle_pasted_with_its_fence_is_told_so():
    with pytest.raises(Refused, match="outside the code fence"):
        validate("```markdown\n## Goal\nShip\n```", "b.md")


def test_too_many_lines():
    assert refusal("## Goal\nShip" + "\n" * 50_000) == ("too_large", 1)


@pytest.mark.parametrize(
    ("section", "pair"),
    [
        ("## Dropped\n- Migrate drafts: no drafts exist", ["Migrate drafts", "no drafts exist"]),
        ("## Dropped steps\n- Step 3 - not needed because of X", ["Step 3", "not needed because of X"]),
        ("## Dropped\nStep 3: not needed", ["Step 3", "not needed"]),
        ("## Dropped\n1. ~~Migrate drafts~~ (none exist)", ["Migrate drafts", "none exist"]),
        ("## Dropped\n- **Migrate a, b:** none exist", ["Migrate a, b", "none exist"]),
        ("## Dropped\n- Run `a: b` because it is gone", ["Run `a: b`", "because it is gone"]),
        ("## Dropped\n- Migrate drafts\n  - none exist", ["Migrate drafts", "none exist"]),
        ("## Dropped\n- Migrate drafts", ["Migrate drafts", ""]),
        ("## 已放弃\n- 迁移草稿：没有草稿", ["迁移草稿", "没有草稿"]),
    ],
)
def test_dropped(section, pair):
    assert read(section).dropped == [pair]


@pytest.mark.parametrize("title", ["### Dropped", "Dropped:", "Complete:"])
def test_a_title_inside_next_takes_no_step_away(title):
    assert read(f"## Next\n- A\n\n{title}\n- B").next == ["A", "B"]


def test_a_word_in_a_table_is_a_mark_only_under_status():
    table = "| Move | From | To |\n|-|-|-|\n| Orders | pending | completed |"
    assert read(f"## Next\n{table}").next == ["Orders — pending — completed"]


def test_no_break_spaces_are_spaces():
    assert read("##\xa0Next\n1.\xa0A\n-\xa0[\xa0]\xa0B").next == ["A", "B"]
