"""What a person wrote stays word for word, and what they pasted goes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity.rules import asking, pasted

LOGS = {
    "python": """Traceback (most recent call last):
  File "/srv/shop/vat.py", line 12, in total
    return sum(rate * item for item in items)
  File "/srv/shop/vat.py", line 12, in <genexpr>
    return sum(rate * item for item in items)""",
    "server": "\n".join(f"2027-01-02 10:00:0{n} the worker took the next job from the queue" for n in range(6)),
    "levels": "\n".join(f"[INFO] starting the {name} service now" for name in ("a", "b", "c", "d")),
    "node": "TypeError: x.y()\n    at run (/a/b.js:1:2)\n    at main (/a/c.js:3:4)\n    at node:internal/x:5:6",
    "pytest": "test_a.py ..F. [ 40%]\ntest_b.py .... [100%]\n==== FAILURES ====\n\nE   assert 1 == 2\nE    +  where",
    "cargo": "\n".join(f"   Compiling crate{n} v0.{n}.0" for n in range(15)),
    "fenced": "```\n" + "plain words in a fence\n" * 12 + "```",
}
WRITTEN = [
    "Never call sync() on every subcommand; do NOT commit.",
    "Leave these alone:\n- src/a.py\n- src/b.py\n- src/c.py\n- src/d.py\n- src/e.py",
    "Never use floats\nNever touch the schema\nNever push\nNever rename a column\nNever ask twice",
    "1. vat.total()\n2. vat.net()\n3. vat.gross()\n4. vat.rate()",
    "不要改 vat.py\n不要提交\n金额一律用 Decimal\n测试用 pytest -q 跑\n别动数据库",
    "Use this:\n```\nround(x, 2)\n```\nand nothing else.",
    "My rules:\n  never use floats\n  never touch the schema\n  never push\n  keep the old names",
    "NO floats\nNO commits\nNO new files\nNO renames",
    "Don't touch these:\nsrc/a.py\nsrc/b.py\nsrc/c.py\nmigrations/0001.sql",
    "Rename:\nget_user -> fetch_user\nget_org -> fetch_org\nget_team -> fetch_team\nget_role -> fetch_role",
    "Use these rates:\nDE 19%\nFR 20%\nIT 22%\nES 21%",
    "Rules:\n  never touch vat.py\n  keep the read-only API\n  max 80 columns\n  use Python 3.11 only",
    "Keep to this:\n```\nNever use floats.\nNever touch the schema.\nNever push.\nKeep the old names.\n```",
    "| field | rule |\n|---|---|\n| total | never null |\n| vat | 2 decimals |",
    *("\n".join(item.format(n) for n in range(1, 15)) for item in ("{}、vat.py别动", "({}) a.py: no", "{}.no a.py")),
]


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_a_log_goes_and_the_words_around_it_stay(log, gap):
    kept = pasted.without_pastes(gap.join(["It fails like this:", log, "Fix it, but do not touch the schema."]))
    rows = [row for row in kept.splitlines() if row]
    assert rows == ["It fails like this:", rows[1], "Fix it, but do not touch the schema."]
    assert rows[1].endswith(" pasted lines]")


@pytest.mark.parametrize("text", WRITTEN)
def test_what_was_written_stays(text):
    assert pasted.without_pastes(text) == text


def test_words_between_two_logs_stay():
    kept = pasted.without_pastes(f"{LOGS['server']}\nNever restart it. And the other one says:\n{LOGS['python']}")
    assert kept == "[6 pasted lines]\nNever restart it. And the other one says:\n[5 pasted lines]"


@pytest.mark.parametrize("words", ["Do not change the test.", "别改 tests/test_vat.py"])
def test_words_that_touch_a_log_stay(words):
    log = LOGS["levels"]
    assert pasted.without_pastes(f"{log}\n{words}\n{log}\n{words}") == "\n".join(["[4 pasted lines]", words] * 2)


def test_words_between_a_log_and_one_odd_row_stay():
    kept = pasted.without_pastes(f"src/a.py\nNever edit that.\n{LOGS['server']}\nKeep the old names.\nvat.total()")
    assert kept == "src/a.py\nNever edit that.\n[6 pasted lines]\nKeep the old names.\nvat.total()"


def test_a_huge_log_and_a_blob_go():
    log = "10:00:00 tick\n" * 50_000
    assert (
        pasted.without_pastes(f"Look:\n{log}Why {'Q' * 5000} ?") == "Look:\n[50000 pasted lines]\nWhy [pasted data] ?"
    )


@given(st.lists(st.sampled_from([*"\n".join([*LOGS.values(), *WRITTEN]).split("\n"), ""]), max_size=30))
def test_every_row_is_kept_in_order_or_counted(rows):
    text = "\n".join(rows)
    remaining = text.splitlines()
    for row in pasted.without_pastes(text).split("\n") if remaining else []:
        if row.endswith((" pasted lines]", " pasted line]")):
            del remaining[: int(row[1:].split()[0])]
        else:
            assert row == remaining.pop(0)
    assert remaining == []


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("Which database should I use?", True),
        ("Should drafts be rounded too?\n\n1. Yes\n2. No\n\nLet me know.", True),
        ("**Keep `vat.total`?**", True),
        ("草稿也要取整吗？我先停在这里。", True),
        ("草稿要取整吗?请告诉我", True),
        ("I stopped here. Please confirm whether drafts are rounded.", True),
        ("Which rate?\n\n1. 5%\n\n2. 7%\n\n3. None\n\n4. Both", True),
        ("Two rates fit. Let me know which you prefer.", True),
        ("有两种做法，请确认草稿是否需要取整。", True),
        ("I could not finish. Let me know if you need more.", False),
        ("I could not finish.", False),
        ("It fails at `x ? y : z` and at https://shop.test/?a=1 too.", False),
        ("The status shows:\n```\nwhat? no\n```", False),
        ("Why did it fail? A typo.\n\nI fixed it.\n\nThe tests pass.\n\nNothing else changed.", False),
    ],
)
def test_last_words_that_ask(words, asks):
    assert asking.is_question(words, is_blocked=False, is_stuck=True) == asks


@pytest.mark.parametrize(
    ("words", "only_asks"),
    [
        ("By the way, what is a monad?", True),
        ("这个函数是做什么的？", True),
        ("Never commit, ok?", False),
        ("don't touch the schema, okay?", False),
        ("Why not use Decimal instead?", False),
        ("Is it possible to leave the schema alone?", False),
        ("能不能不要提交？", False),
        ("金额用 Decimal，好吗？", False),
    ],
)
def test_a_correction_is_no_side_question(words, only_asks):
    assert asking.is_side_question(words) == only_asks
