"""Quoting for Windows' shells, and knowing text that an encoding has spoilt."""

import subprocess

import pytest

from continuity.rules.anchor import anchored_names
from continuity.system import streams
from continuity.text import quote_on_windows

WORDS = ["计费 线", "a,b", "@a", "it's", "a&b", "$a's", "-a.b", "C:\\a b\\c", "“a”", "a`b", "(a)", "#a"]


@pytest.mark.posix
def test_what_we_suggest_is_quoted_for_git_bash():
    words = " ".join(quote_on_windows(word, is_bash=True) for word in WORDS)
    printed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {words}"], encoding="utf-8")
    assert printed.splitlines() == WORDS


@pytest.mark.parametrize("is_bash", [True, False])
@pytest.mark.parametrize("name", ["计费 线", "it's", "$a's"])
def test_an_anchor_is_read_in_either_quoting(name, is_bash):
    assert name in anchored_names(f"continuity state --line {quote_on_windows(name, is_bash=is_bash)}")[0]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("## Goal\n????\n", 2),
        ("\ufeff- fix ?? in vat.py", 1),
        ("```\na ?? b\n```\n- VAT??bug", 4),
        ("Is it `a ?? b`? Really??", 0),
        ("计费 ????", 0),
    ],
)
def test_lost_characters(text, row, monkeypatch):
    monkeypatch.setattr(streams, "may_be_recoded", lambda: True)
    assert streams.row_that_lost_characters(text) == row
