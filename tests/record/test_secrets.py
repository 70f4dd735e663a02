"""A credential is refused where it would be stored, and masked wherever it is quoted."""

import pytest

from tests.record.scenes import FILE, STEPS, bundle, notes, run_chain
from tests.runner.helpers import configure

KEY = "ghp_" + "u8Jq2LmZ0xVb7NcR4tYw9KdE1sHf6GaP3oXi"
MASK = "[masked GitHub token]"


def files_holding(box, words):
    found = (path for path in box.root.rglob("*") if path.is_file() and words.encode() in path.read_bytes())
    return [str(path.relative_to(box.root)) for path in found]


@pytest.mark.parametrize("section", ["Closing note", "Decisions", "Anything else"])
def test_sealing_names_the_line_and_keeps_only_a_masked_draft(shop, section):
    text = f"{bundle()}\n## {section}\nThe token is {KEY}\n"
    said = shop.run("handoff", "billing", "-", stdin=text, code=1).stderr
    assert f"stdin:{len(text.splitlines())}:" in said
    assert KEY not in said
    assert files_holding(shop, KEY) == []
    assert len(files_holding(shop, MASK)) == 1


@pytest.mark.parametrize("option", ["--note", "--add", "--verify"])
def test_an_option_that_holds_one_is_refused(shop, option):
    assert KEY not in shop.run("handoff", "billing", option, f"use {KEY}", code=1).stderr
    assert files_holding(shop, KEY) == []


def test_an_agent_is_told_the_line_and_nothing_is_sealed(shop):
    agent = shop.agent("billing")
    text = f"{bundle(STEPS[1:])}\n## Closing note\nThe token is {KEY}\n"
    agent.write(FILE, text)
    refusal = agent.stop().refusal
    assert f"{FILE}:{len(text.splitlines())}:" in refusal
    assert KEY not in refusal
    assert KEY not in shop.run("state", "--line", "billing").stdout
    assert notes(shop) == []
    assert len(shop.rows("versions")) == 1


def test_last_words_are_masked_in_the_report_the_notification_and_the_salvage(shop):
    configure(shop, """notify: 'echo "$CONTINUITY_REASON" > told; cat >> told'""")
    shop.write(shop.home / "last-words", f"I used {KEY} and it failed.")
    run_chain(shop, "no-handoff")
    [hop] = shop.json("auto", "list")
    [salvage] = (shop.root / ".git/continuity/salvage").iterdir()
    quotations = [shop.run("state").stdout, shop.run("auto", "show", hop["id"]).stdout, hop["reason"]]
    quotations += [(shop.home / "told").read_text(), salvage.read_text()]
    assert [MASK in text for text in quotations] == [True] * 5
    assert KEY not in "".join(quotations)


def test_a_retracted_note_is_withheld_from_last_words_however_they_are_cut(shop):
    wrong = "The ledger may be rebuilt from the archive at any time."
    shop.run("note", "retract", shop.json("note", "add", "billing", wrong)["id"], "--why", "It may not.")
    filler = " ".join(f"Try {number} failed." for number in range(100))
    shop.write(shop.home / "last-words", f"{filler[:969]}. {wrong} {filler[:970]}")
    run_chain(shop, "no-handoff")
    [hop] = shop.json("auto", "list")
    assert "failed." in hop["reason"]
    assert "ledger" not in hop["reason"]
    assert "any time" not in hop["reason"]


def test_a_retraction_harms_no_other_lines_constraint(shop):
    constraint = "Never run the migration against production."
    shop.run("handoff", "search", "-", stdin=bundle(constraints=[constraint]))
    note = shop.json("note", "add", "billing", "Run the migration against production.")["id"]
    shop.run("note", "retract", note, "--why", "Staging first.")
    assert constraint in shop.agent().prompt("continuity state --line search").context
