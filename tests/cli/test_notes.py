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
    sections = "".join(f"## {name}\n- {copy}\n" for name in ("Done", "Decisions", "Odd"))
    lines.run("handoff", "billing", "-", "--note", FACT, stdin=f"## Next\n- [x] {FACT}\n- Go on\n{sections}")
    note_id = lines.line("billing")["notes"][0]["id"]
    add(lines, f"I think: {FACT}")
    lines.write("CLAUDE.md", f"# Memory\n{FACT}\n")
    copies = retract(lines, note_id[:4])["copies"]
    assert {copy.partition(":")[0] for copy in copies} == {"CLAUDE.md", ".continuity/lines/billing.md"}
    commands = ["state", "state --line billing", "note list", "gen-prompt billing"]
    commands += ["log billing --show last", "handoff billing --done 9", "done billing"]
    runs = [lines.run(*command.split(), *form, code=None) for command in commands for form in ([], ["--json"])]
    runs += [
        lines.run("handoff", "billing", "-", stdin=text, code=1) for text in (f"{FACT} " * 5, f"## Next\n<{FACT}>")
    ]
    agent = lines.agent()
    answers = [agent.start(), agent.prompt("continuity state --line billing"), agent.start("compact")]
    agent.hand_off("billing", f"<{FACT}>")
    answers.append(agent.stop())
    assert all(answers)
    for output in [*(run.stdout + run.stderr for run in runs), *map(repr, answers)]:
        assert "zebra" not in output.lower()
    assert FACT in lines.run("note", "list", "--all").stdout


def detail(box, line="billing"):
    return box.json("state", "--line", line)["lines"][0]


def test_another_lines_text_is_left_alone(lines):
    lines.run("handoff", "search", "-", "--note", FACT, stdin=f"## Decisions\n{FACT}")
    retract(lines, add(lines, FACT))
    assert detail(lines, "search")["decisions"] == FACT
    assert live(lines) == [FACT]


def test_what_a_successor_is_told_to_do_stays_whole_and_the_conflict_is_named(lines):
    order = "Run the migration against production."
    text = f"## Goal\n{order}\n## Constraints\nNever {order.lower()}\n## Next\n- {order}\n## Decisions\n{order}"
    lines.run("handoff", "billing", "-", "--new-goal", "--verify", f": '{order}'", stdin=text)
    before = detail(lines)
    note_id = add(lines, order)
    retract(lines, note_id)
    after = detail(lines)
    for key in ("goal", "constraints", "next", "verify"):
        assert after[key] == before[key]
    assert after["decisions"] == f"[withheld: retracted note {note_id}]."
    assert sum(note_id in remark for remark in after["remarks"]) == 4


def test_a_version_with_withheld_text_still_goes_back_whole(lines):
    items = [f"- Zebra {name} is slow" for name in ("one", "two", "three", "four", "five", "six")]
    code = "Zebras need this:\n```\nmake zebra\n```"
    decisions = "\n".join([*reversed(items), "", code])
    text = f"## Constraints\n{FACT}\n## Next\n1. {FACT}\n2. Go on\n## Decisions\n{decisions}\n"
    lines.run("handoff", "billing", "-", stdin=text)
    before = detail(lines)
    for note in (FACT, "\n".join(items), code):
        retract(lines, add(lines, note))
    lines.run("handoff", "billing", "--next", "Another", "--verify", "true")
    lines.run("handoff", "billing", "-", stdin=lines.run("log", "billing", "--show", "2").stdout)
    after = detail(lines)
    for key in ("goal", "constraints", "next", "verify"):
        assert after[key] == before[key]
    assert "zebra" not in lines.bundle().read_text().partition("## Decisions")[2].lower()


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
    assert search["next"] == [FACT, "Go on"]
    for command in ("gen-prompt billing", "log billing --show 2"):
        assert lines.json(*command.split(), code=1)["reason"] == "unreadable_notes"
