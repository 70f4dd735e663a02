import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity.rules.withholding import Withholder
from continuity.store.notes import Note

MARK = "[withheld: retracted note 1]"
words = st.lists(st.text("abcXYZß计费İ", min_size=2, max_size=5), min_size=3, max_size=6)


def withhold(note, text):
    return Withholder([Note(id="1", line="a", time="", text=note, status="retracted")], [])(text)


@pytest.mark.parametrize(
    ("note", "text", "expected"),
    [
        ("The port is 80.", "So the PORT is `80`!", f"So {MARK}`!"),
        ("The port is 80", "The port is 8080", None),
        ("It is 1", "It is 1.5", None),
        ("ok", "It is ok", None),
        ("ok", "- ok", f"- {MARK}"),
        ("端口是80，已确认。", "注意端口是80,已确认", f"注意{MARK}"),
        ("It's flaky", "It’s flaky", MARK),
        ("Found:\n- Drafts are\n  safe\n2. VAT is flat", "Drafts are safe, VAT is flat", f"{MARK}, {MARK}"),
    ],
)
def test_what_counts_as_a_copy(note, text, expected):
    assert withhold(note, text) == (expected or text)


@given(words, st.sampled_from([" ", "\n  ", " **", "\n> ", "\u3000"]), st.text("0123 .✅\n"), st.text("0123 .✅\n"))
def test_a_copy_goes_however_it_is_laid_out_and_the_rest_stays(note, gap, before, after):
    assert withhold(" ".join(note), f"{before} {gap.join(note)} {after}") == f"{before} {MARK} {after}"


@given(st.text(max_size=8), st.text(max_size=8))
def test_any_text_is_left_whole_or_marked(note, text):
    result = withhold(note, text + note + text)
    assert result == text + note + text or MARK in result
