import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity.rules.withholding import Withholder, traces
from continuity.store.note_rows import Note

MARK = "[withheld: retracted note 1]"
ORDER = "Run the migration against production."
words = st.lists(st.text("abcXYZß计费İ", min_size=2, max_size=5), min_size=3, max_size=6)


def withhold(note, text):
    return Withholder([Note(id="1", line="a", time="", text=note, status="retracted")], [])(text)


@pytest.mark.parametrize(
    ("note", "text", "expected"),
    [
        ("The port is 80.", "So. The PORT is `80`!", f"So. {MARK}`!"),
        ("The port is 80", "The port is 8080", None),
        ("It is 1", "It is 1.5", None),
        ("ok", "It is ok", None),
        ("ok", "- ok", f"- {MARK}"),
        ("端口是80，已确认。", "注意：端口是80,已确认", f"注意：{MARK}"),
        ("It's flaky", "It’s flaky", MARK),
        ("Found:\n- Drafts are\n  safe\n2. VAT is flat", "VAT is flat. So? Drafts are safe", f"{MARK}. So? {MARK}"),
        (ORDER, "- [x] run the migration against production\n- go on", f"- [x] {MARK}\n- go on"),
        (ORDER, f"its last words: all done {ORDER} Bye.", f"its last words: all done {MARK}. Bye."),
        (ORDER, f"| 1 | {ORDER} | me |", f"| 1 | {MARK}. | me |"),
        (ORDER, "Never run the migration against production.", None),
        (ORDER, "- Never\n  run the migration against production.", None),
        (ORDER, "Run the migration against production only on Sunday.", None),
        (ORDER, "Run the migration against production, and it breaks.", None),
        (ORDER, "- Run the migration against production\n  only on Sunday.", None),
        ("在生产环境运行迁移。", "不要在生产环境运行迁移。", None),
        ("在生产环境运行迁移。", "在生产环境运行迁移，会丢数据。", None),
        ("在生产环境运行迁移。", "先备份。在生产环境运行迁移。再检查。", f"先备份。{MARK}。再检查。"),
    ],
)
def test_what_counts_as_a_copy(note, text, expected):
    assert withhold(note, text) == (expected or text)


@given(words, st.sampled_from([" ", "\n  ", " **", "\n> ", "\u3000"]), st.text("0123 .✅\n"), st.text("0123 .✅\n"))
def test_a_copy_goes_however_it_is_laid_out_and_the_rest_stays(note, gap, before, after):
    assert withhold(" ".join(note), f"{before} {gap.join(note)}. {after}") == f"{before} {MARK}. {after}"


@given(words, st.sampled_from([" ", "\n  ", " **"]))
def test_an_erased_note_is_still_known_by_its_traces(note, gap):
    digests = " ".join(["0" * 8, *traces(" ".join(note))])
    erased = Note(id="1", line="a", time="", text="[erased]", status="retracted", digests=digests)
    assert Withholder([erased], [])(f"Yes. {gap.join(note)}. No") == f"Yes. {MARK}. No"


@given(st.text(max_size=8), st.text(max_size=8))
def test_any_text_is_left_whole_or_marked(note, text):
    result = withhold(note, text + note + text)
    assert result == text + note + text or MARK in result
