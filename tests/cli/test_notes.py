import os
import shutil
import subprocess
from pathlib import Path

import pytest

from continuity.store import files, paths
from tests.support import CONTINUITY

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


def notes_file(box):
    return box.root / ".continuity/notes/billing.md"


def run_folder(box):
    return Path(paths.find(str(box.root)).run_path())


def stored_text(box):
    """All that is in the notes file and the run state, unpacked."""
    found = [notes_file(box).read_text()]
    for path in run_folder(box).rglob("*"):
        if path.is_file():
            found.append(repr(files.unpack(path.read_bytes()) or path.read_bytes()))
    return "".join(found)


def test_notes_and_retractions_outlast_a_reset(lines):
    old = add(lines, FACT)
    lines.commit()
    retract(lines, old)
    add(lines, "New")
    lines.git("reset", "--hard")
    assert live(lines) == ["New"]
    assert [note["text"] for note in lines.line("billing")["notes"]] == ["New"]
    notes_file(lines).unlink()
    assert live(lines) == ["New"]


@pytest.mark.parametrize("fate", ["live", "retracted", "replaced", "typed"])
def test_an_erased_text_stays_away_though_git_brings_it_back(lines, fate):
    if fate == "typed":
        lines.write(notes_file(lines), f"- {FACT}\n")
    else:
        add(lines, FACT)
    note_id = lines.line("billing")["notes"][0]["id"]
    if fate == "retracted":
        lines.run("note", "retract", note_id, "--why", f"Not so: {FACT}")
    elif fate == "replaced":
        add(lines, "Better", "--replaces", note_id)
    lines.commit()
    assert "Git history may still hold" in lines.run("note", "retract", note_id, "--why", "Private.", "--erase").stdout
    assert "zebra" not in stored_text(lines)
    lines.git("reset", "--hard")
    assert "zebra" not in lines.run("note", "list", "--all").stdout + lines.run("state").stdout
    add(lines, "Next")
    assert "zebra" not in stored_text(lines)


def test_an_erased_notes_copies_are_named_and_still_withheld(lines):
    lines.run("handoff", "billing", "-", stdin=f"## Decisions\n{FACT}")
    note_id = add(lines, FACT)
    other = add(lines, f"I think: {FACT}")
    report = lines.json("note", "retract", note_id, "--why", "Private.", "--erase")
    assert report["notes"] == [other]
    assert report["copies"][0].startswith(".continuity/lines/billing.md:")
    lines.run("handoff", "billing", "--note", FACT)
    assert "zebra" not in lines.run("state", "--line", "billing").stdout + lines.run("note", "list", "--all").stdout
    add(lines, FACT)
    assert FACT in live(lines)


KEY = "ghp" + "_" + "Zq7Lm2" * 6


def test_a_credential_is_refused_by_its_line(lines):
    refusal = lines.json("note", "add", "billing", f"Log in\nwith {KEY}", code=1)
    assert refusal["reason"] == "secret"
    assert refusal["message"].startswith("note:2: ")
    assert live(lines) == []
    assert KEY not in lines.run("note", "add", "billing", "Log in with", KEY, code=2).stderr


def test_a_credential_that_was_stored_earlier_is_masked_before_it_is_clipped(lines):
    lines.write(notes_file(lines), f"- 0123abcd 2027-01-01T00:00:00Z note: {'a' * 60} {KEY}\n")
    for command in ("state", "state --json", "state --line billing", "note list", "note list --all --json"):
        shown = lines.run(*command.split()).stdout
        assert "[masked" in shown
        assert "Zq7Lm2" not in shown


@pytest.fixture
def sandboxed(lines):
    """Starts `continuity` where the run state is read-only, as it is in Codex's sandbox."""
    folder = run_folder(lines)
    prefix = []
    closed = []
    if os.geteuid() == 0:  # root heeds no permissions
        script = f'{shutil.which("mount")} --bind -o ro "$0" "$0" && exec "$@"'
        prefix = [shutil.which("unshare") or "false", "--mount", "sh", "-c", script, folder]
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            pytest.skip("needs a read-only mount")
    else:
        closed = [folder, *folder.rglob("*")]

    def run_together(*commands):
        for path in closed:
            path.chmod(path.stat().st_mode & ~0o200)
        options = {"cwd": lines.root, "env": lines.env, "stdout": subprocess.PIPE, "text": True}
        started = [subprocess.Popen([*prefix, CONTINUITY, *command], **options) for command in commands]
        outputs = [process.communicate(timeout=120)[0] for process in started]
        for path in closed:
            path.chmod(path.stat().st_mode | 0o200)
        return outputs

    return run_together


def test_a_sandbox_adds_and_retracts_in_the_file_and_the_next_writer_takes_it_in(lines, sandboxed):
    old = add(lines, FACT)
    texts = [f"Fact {number}" for number in range(6)]
    sandboxed(["note", "retract", old, "--why", "Wrong."], *(["note", "add", "billing", text] for text in texts))
    assert sorted(live(lines)) == texts
    assert "cannot_write" in sandboxed(["note", "retract", old, "--why", "Private.", "--erase", "--json"])[0]
    add(lines, "Outside")
    notes_file(lines).unlink()
    assert sorted(live(lines)) == [*texts, "Outside"]
