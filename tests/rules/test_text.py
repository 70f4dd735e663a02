from hypothesis import given
from hypothesis import strategies as st

from continuity.text import clip, harmless, one_line, size, width


def test_width_counts_columns():
    assert [width(text) for text in ("abc", "计费", "e\u0301", "✅")] == [3, 4, 1, 2]


def test_a_joined_emoji_is_one_picture():
    coder = "👩\u200d💻"
    assert width(coder) == 2
    assert width("❤\ufe0f") == 2
    assert one_line(coder * 3, 5) == coder * 2 + "…"


def test_ordinary_text_is_untouched():
    text = "计费\u3000✅ 👩\u200d💻\n\tx"
    assert harmless(text) == text


@given(st.text(st.characters() | st.sampled_from("\x1b\r\x9b\u202e\udcff计❤\u200d\ufe0f\u0301")), st.integers(3, 20))
def test_text_fits_and_cannot_steer_a_terminal(text, most):
    assert set(harmless(text)).isdisjoint("\x1b\r\x9b\u202e\udcff")
    assert width(row := one_line(text, most)) <= most and "\n" not in row
    assert size(clip(text, most)) <= most


def test_text_that_begins_with_no_width_is_cut():
    assert one_line("\u0301" + "计" * 9, 5) == "\u0301计计…"
    assert one_line("\u200d\u200d计计", 3) == "\u200d\u200d计…"
