import shutil

import pytest

FACT = (
    "The cache, once warm, holds every zebra invoice of the year, so a migration may skip the ledger and its archive."
)


def add(box, text, *more, line="billing", **options):
    return box.run("note", "add", *more, "--", line, text, **options).stdout.removesuffix("\n")


def live(box, **options):
    return [note["text"] for note in box.json("note", "list", **options)]


def retract(box, note_id, **options):
    return box.json("note", "retract", note_id, "--why", "Measured.", **options)


def test_a_retracted_fact_is_in_no_output_but_the_full_list(lines):
    copy = FACT.replace("holds every", "**holds**\n  every").upper()
    sections = "".join(f"## {name}\n- {copy}\n" for name in ("Goal", "Constraints", "Next", "Done", "Decisions", "Odd"))
    lines.run("handoff", "billing", "-", "--new-goal", "--verify", f": '{FACT}'", "--note", FACT, stdin=sections)
    lines.run("handoff", "search", "--next", FACT, "--note", f"I think: {FACT}")
    lines.write("CLAUDE.md", f"# Memory\n{FACT}\n")
    copies = retract(lines, lines.line("billing")["notes"][0]["id"][:4])["copies"]
    assert {copy.partition(":")[0] for copy in copies} == {
        "CLAUDE.md",
        ".continuity/lines/billing.md",
        ".continuity/lines/search.md",
    }
    commands = ["state", "state --line billing", "state --line search", "note list", "gen-prompt billing"]
    commands += ["log billing --show last", "handoff search --done 9", "done billing"]
    runs = [lines.run(*command.split(), *form, code=None) for command in commands for form in ([], ["--json"])]
    runs += [lines.run("handoff", "search", "-", stdin=text, code=1) for text in (f"{FACT} " * 5, f"## Next\n<{FACT}>")]
    agent = lines.agent()
    answers = [agent.start(), agent.prompt("continuity state --line billing"), agent.start("compact")]
    agent.hand_off("billing", f"<{FACT}>")
    answers.append(agent.stop())
    assert all(answers)
    for output in [*(run.stdout + run.stderr for run in runs), *map(repr, answers)]:
        assert "zebra" not in output.lower()
    assert FACT in lines.run("note", "list", "--all").stdout


def test_a_replacement_may_contain_the_words_it_corrects(lines):
    old = add(lines, "Drafts are migrated")
    assert lines.json("note", "add", "search", "x", "--replaces", old, code=1)["reason"] == "other_line"
    add(lines, " Drafts are migrated only in May\n", "--replaces", old)
    assert live(lines) == ["Drafts are migrated only in May"]
    assert "(1 retracted, withheld)" in lines.run("state").stdout
    assert retract(lines, old, code=1)["reason"] == "dead_note"


def test_a_closing_note_is_moved_once_and_does_not_come_back(lines):
    text = f"## Closing note\n- {FACT}\n- Exports are untouched.\n"
    for _ in range(2):
        lines.run("handoff", "billing", "-", stdin=text)
    (note,) = lines.json("note", "list")
    assert "zebra" not in lines.bundle().read_text()
    retract(lines, note["id"])
    lines.run("handoff", "billing", "-", stdin=f"## Decisions\n{FACT}\n{text}")
    assert "zebra" not in lines.run("state", "--line", "billing").stdout
    add(lines, note["text"])
    assert live(lines) == [note["text"]]


def test_a_worktrees_draft_is_listed_among_the_copies(lines):
    side = lines.worktree()
    lines.run("handoff", "billing", "--next", FACT, cwd=side)
    copies = retract(lines, add(lines, FACT), cwd=side)["copies"]
    assert any(copy.startswith(".continuity/drafts/billing.md:") for copy in copies)


@pytest.mark.parametrize("file_is_new", [True, False])
def test_two_clones_merge_without_conflict(lines, file_is_new):
    first = "" if file_is_new else add(lines, FACT)
    lines.commit()
    clone = lines.folder / "clone"
    lines.git("clone", "-q", lines.root, clone)
    add(lines, "Ours\nin two rows")
    add(lines, "Theirs\nin two rows", cwd=clone)
    if first:
        retract(lines, first, cwd=clone)
    lines.commit()
    lines.commit(cwd=clone)
    lines.git("pull", "-q", "--no-rebase", "--no-edit", clone, "main")
    assert sorted(live(lines)) == ["Ours\nin two rows", "Theirs\nin two rows"]


def test_a_teammates_earlier_twin_does_not_undo_a_retraction(lines):
    retract(lines, add(lines, FACT))
    with (lines.root / ".continuity/notes/billing.md").open("a") as file:
        file.write(f"- 0123abcd 2020-01-01T00:00:00Z note: {FACT}\n")
    assert "zebra" not in lines.run("state").stdout + lines.run("note", "list").stdout


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le"])
def test_unreadable_notes_hold_back_their_line_and_no_other(lines, encoding):
    for name in ("billing", "search"):
        lines.run("handoff", name, "--next", FACT, "--next", "Go on")
    retract(lines, add(lines, FACT))
    path = lines.root / ".continuity/notes/billing.md"
    path.write_bytes((path.read_text() + "中文\n").encode(encoding))
    billing, search = lines.json("state")["lines"]
    assert (billing["status"], billing["goal"]) == ("broken", None) and "notes/billing.md:" in billing["error"]
    assert search["next"][0].startswith("[withheld") and search["next"][1] == "Go on"
    for command in ("gen-prompt billing", "log billing --show 2"):
        assert lines.json(*command.split(), code=1)["reason"] == "unreadable_notes"
    shutil.rmtree(lines.root / ".continuity/run")
    assert "retractions may be missed" in lines.run("state", "--line", "search").stdout
