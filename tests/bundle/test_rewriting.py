import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from continuity.bundle.document import carry_over, parse, take_closing_note, update, validate, with_stamp
from continuity.bundle.values import MAX_BYTES
from continuity.errors import Refused

FULL = """\
---
# ours
status: open   # or blocked
owner: 'me'
verify: make fix #12
files:
  - a.py
---
# Billing

## Goal
Ship <!-- why -->

## Constraints
- No downtime

## Next
In order:
1. ✅ A
2. B
   - b
3. C

## Scratch
keep  me

## Closing note
Bye
"""
STAMP = {"commit": "123e456", "files": {"a: #b\n\udcff\u2028计.py": "0123456"}}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

PIECES = [
    *["## Goal", "### 目标", "# Title", "## Next", "### Later", "## Done", "## Closing note", "## Notes", "Goal: g"],
    *["**Next**", "Next: n", "Notes:", "", "", "---", "===", "text", "计费", "- a", "1. b", "  - c", "- [x] d", "None"],
    *["```\n## Goal\n```", "<!-- c -->", "<!--\nc\n-->", "| a | b |\n|-|-|\n| c | d |", "### 1. e", "    deep"],
]
FRONTS = ["", "---\n---\n", "\n---\nowner: 'x' # c\n---\n", "---\nstamp: ...\nnote: |\n  a\n\n# c\nformat: 1\n---\n"]
documents = st.builds(
    lambda bom, front, body, ending: bom + (front + "\n".join(body)).replace("\n", ending),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(FRONTS),
    st.lists(st.sampled_from(PIECES), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
)
values = (
    st.lists(st.sampled_from([*PIECES, "```", "<!--", "<<<<<<< x", "✅ x", "\tx "]) | st.text(max_size=6), max_size=4)
    .map("\n".join)
    .filter(lambda value: value.strip() and "\r" not in value)
)


def read(text):
    return parse(text, "b.md")


def seal(text, previous):
    return with_stamp(take_closing_note(carry_over(text, previous, "b.md"), "b.md")[0], "b.md", STAMP)


def test_a_new_bundle():
    text = update("", "b.md", goal="上线", next=["A", "B"], keys={"verify": "make #1", "files": ["a"]}, language="zh")
    assert text == '---\nverify: "make #1"\nfiles: [a]\n---\n## 目标\n上线\n\n## 下一步\n1. A\n2. B\n'


def test_edits_touch_only_their_lines():
    text = update(FULL, "b.md", done=[1], keys={"status": "blocked"})
    expected = FULL.replace("2. B\n   - b\n", "").replace("## Closing", "## Done\n- B\n  - b\n\n## Closing")
    assert text == expected.replace("status: open", "status: blocked")


def test_done_counts_the_steps_before_next_replaces_them():
    bundle = read(update(FULL, "b.md", done=["C"], next=["D"]))
    assert (bundle.next, bundle.done) == (["D"], ["A", "C"])


def test_prose_does_not_become_a_step_when_the_list_is_gone():
    assert read(update("## Next\n- A\n\nAsk first.\n", "b.md", done=[1])).next == []


def test_a_bad_number_lists_the_open_steps():
    with pytest.raises(Refused, match=r"b.md:20: there is no open step 3.*\n  1. B - b\n  2. C"):
        update(FULL, "b.md", done=[3])


def test_new_headings_follow_the_document():
    assert update("### 目标\r\n上线", "b.md", next=["A"]) == "### 目标\r\n上线\r\n\r\n### 下一步\r\n1. A\r\n"


def test_what_an_agent_leaves_out_still_stands():
    text = carry_over("# Goal\nShip\n# Next\n- D\n", with_stamp(FULL, "b.md", STAMP), "b.md")
    bundle = read(text)
    assert (bundle.verify, bundle.files, bundle.constraints) == ("make fix #12", ["a.py"], "- No downtime")
    assert (bundle.next, bundle.stamp, bundle.closing_note, bundle.other) == (["D"], {}, "", [])
    assert "owner: 'me'\n" in text


def test_empty_clears():
    bundle = read(carry_over("---\nverify:\nfiles: []\n---\n## Constraints\n", FULL, "b.md"))
    assert (bundle.verify, bundle.files, bundle.constraints, bundle.goal) == ("", [], "", "Ship")


def test_everything_carries_over():
    assert carry_over("", FULL, "b.md", everything=True) == FULL
    text = carry_over("## Goal\nNew", FULL, "b.md", everything=True)
    assert set(FULL.splitlines()) - set(text.splitlines()) == {"Ship <!-- why -->"}
    assert "New\n<!-- why -->" in text


def test_the_closing_note_is_taken():
    assert take_closing_note(FULL, "b.md") == (FULL.removesuffix("Bye\n"), "Bye")


def test_other_yaml_readers_agree_on_the_stamp():
    assert YAML(typ="safe").load(with_stamp("", "b.md", STAMP).split("---\n")[1]) == {"format": 1, "stamp": STAMP}


def test_sealing_does_not_push_a_bundle_over_the_limit():
    text = "## Goal\n".ljust(MAX_BYTES, "x")
    assert read(with_stamp(text, "b.md", STAMP)).digest == read(text).digest


@seeded
@given(documents)
def test_a_stamp_changes_nothing_else(text):
    assert update(text, "b.md") == text
    assert vars(read(with_stamp(text, "b.md", STAMP))) == vars(read(text)) | {"stamp": STAMP}


@seeded
@given(documents, documents)
def test_sealing_twice_changes_nothing(text, previous):
    once = seal(text, previous)
    assert seal(once, once) == once


@seeded
@given(documents, documents, st.booleans())
def test_carrying_over_loses_no_line(text, previous, everything):
    result = carry_over(text, previous, "b.md", everything=everything)
    remaining = iter(result.lstrip("\ufeff").splitlines())
    assert all(line in remaining for line in text.lstrip("\ufeff").splitlines())
    if before := read(text).next:
        assert read(result).next == before


@seeded
@given(documents, values, st.lists(values, max_size=3))
def test_values_read_back_and_the_rest_stays(text, goal, steps):
    result = update(text, "b.md", goal=goal, next=steps, keys={"verify": goal, "files": steps})
    before, after = read(text), read(result)
    assert (after.goal, after.next, after.verify, after.files) == (goal, steps, goal, steps)
    assert (after.done, after.closing_note) == (before.done, before.closing_note)
    assert all(line in result for _, prose in before.other for line in prose.split("\n"))
    assert result.count("<!--") >= text.count("<!--")


@seeded
@given(documents)
def test_a_finished_step_moves_to_done(text):
    if (before := read(text)).next:
        after = read(update(text, "b.md", done=[1]))
        assert after.next == before.next[1:]
        assert sorted(after.done) == sorted([*before.done, before.next[0]])


@seeded
@given(values, values)
def test_commonmark_sees_no_heading_in_a_value(goal, step):
    tokens = MarkdownIt().parse(update("", "b.md", goal=goal, next=[step]))
    assert sum(token.type == "heading_open" and token.level == 0 for token in tokens) == 2


@seeded
@given(
    st.text("-#:*`<>![]{}|&\"' \t\n\r\x85\u2028ax1目", max_size=40), st.sampled_from(["{}", "---\nverify: {}\n---\n"])
)
def test_noise_is_read_or_refused(noise, frame):
    text = frame.format(noise)
    with contextlib.suppress(Refused):
        validate(text, "b.md")
    try:
        digest = read(text).digest
    except Refused as refusal:
        assert refusal.message.startswith("b.md:")
    else:
        assert read(with_stamp(text, "b.md", STAMP)).digest == digest


@seeded
@given(documents, st.booleans())
def test_a_bare_goal_gets_the_rest_back(previous, everything):
    before, after = read(previous), read(carry_over("### Goal\nNew", previous, "b.md", everything=everything))
    assert (after.goal, after.next, after.done) == ("New", before.next, before.done)


def test_an_emptied_label_does_not_swallow_the_next_one():
    assert read(update("Next: A\nNotes:\nkeep", "b.md", done=[1])).other == [["Notes", "keep"]]
    assert read(take_closing_note("Closing note: Bye\nNotes:\nkeep", "b.md")[0]).other == [["Notes", "keep"]]


def test_a_label_outlives_the_second_goal_above_it():
    bundle = read(update("## Goal\nA\n## Goal\nB\nNext: n", "b.md", goal="C"))
    assert (bundle.goal, bundle.next) == ("C", ["n"])


def test_carried_prose_does_not_become_a_section():
    bundle = read(carry_over("Next: n", "**Next**\n## Next", "b.md", everything=True))
    assert (bundle.next, bundle.other) == (["n"], [["", "**Next**"]])


def test_code_below_a_finished_table_is_no_step():
    assert read(update("## Next\n| a | b |\n|-|-|\n| c | d |\n```\nlog\n```", "b.md", done=[1])).next == []


def test_code_under_next_does_not_join_a_new_step():
    assert read(update("## Next\nNone\n```\nlog\n```", "b.md", next=["A"])).next == ["A"]
