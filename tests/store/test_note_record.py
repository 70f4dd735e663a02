"""Notes against real git: the record's copy, erasure, renaming and removal."""

import random
import shutil
from pathlib import Path

import pytest

from continuity.errors import Refused
from continuity.store import files, note_record, notes
from continuity.store.paths import Store

REWINDS = ["reset -q --hard", "checkout -q -- .", "stash -q -u", "clean -qxfd", "reset -q --hard HEAD~1"]


class StoreInGit(Store):
    def run_path(self, *parts):
        return str(Path(self.root, ".git", "continuity", *parts))


@pytest.fixture
def store(sandbox):
    return StoreInGit(str(sandbox.root))


def file(store, line="a"):
    return Path(store.notes_path(line))


def statuses(store, line="a"):
    return {note.text: note.status for note in notes.load(store, line)}


def type_row(store, row):
    file(store).parent.mkdir(parents=True, exist_ok=True)
    with file(store).open("a") as opened:
        opened.write(f"{row}\n")


@pytest.mark.parametrize("seed", range(6))
def test_git_neither_loses_a_note_nor_brings_one_back(sandbox, store, seed):
    chance = random.Random(seed)
    expected = {}
    for number in range(50):
        action = chance.choice(["add", "add", "retract", "erase", "commit", "git", "git", "delete"])
        live = [note for note in notes.load(store, "a") if note.status == "live"]
        if action == "add":
            text = f"Fact {number}."
            expected[notes.append(store, "a", text)] = (text, "live")
        elif action in ("retract", "erase") and live:
            note = chance.choice(live)
            notes.append(store, "a", "Wrong.", "retracts", note.id)
            expected[note.id] = (note.text, "retracted")
            if action == "erase":
                notes.erase(store, "a", note, [])
                expected[note.id] = ("[erased]", "retracted")
        elif action == "commit":
            sandbox.commit()
        elif action == "git":
            sandbox.git(*chance.choice(REWINDS).split(), check=False)
        elif action == "delete":
            shutil.rmtree(store.dir, ignore_errors=True)
        assert {note.id: (note.text, note.status) for note in notes.load(store, "a")} == expected
        assert len(notes.summary(store, "a").dead) == sum(status != "live" for _, status in expected.values())
    assert notes.lines(store) == ["a"]
    notes.keep(store, "a")
    shutil.rmtree(store.run_path())
    assert {note.id: (note.text, note.status) for note in notes.load(store, "a")} == expected


def test_a_teammates_row_is_taken_in_by_the_next_writer(store):
    type_row(store, "- 0123abcd 2020-01-01T00:00:00Z note: Theirs")
    notes.keep(store, "a")
    file(store).unlink()
    assert statuses(store) == {"Theirs": "live"}


def test_a_row_typed_by_hand_is_the_files_until_it_is_retracted(store):
    type_row(store, "# Notes\n* Wrong\n* Passing")
    notes.append(store, "a", "No.", "retracts", notes.load(store, "a")[0].id)
    assert file(store).read_text().count("Wrong") == 1
    file(store).unlink()
    assert statuses(store) == {"Wrong": "retracted"}


def test_an_edit_of_a_row_counts_and_git_does_not_undo_it(store):
    notes.append(store, "a", "A tpyo")
    before = file(store).read_text()
    file(store).write_text(before.replace("tpyo", "typo"))
    notes.keep(store, "a")
    file(store).write_text(before)
    assert statuses(store) == {"A typo": "live"}


def test_no_edit_undoes_a_retraction(store):
    note_id = notes.append(store, "a", "Wrong")
    notes.append(store, "a", "No.", "retracts", note_id)
    file(store).write_text(file(store).read_text().replace(f"retracts {note_id}", "retracts 00000000"))
    assert statuses(store) == {"Wrong": "retracted"}


def test_keeping_changes_no_byte_of_a_file_that_lacks_nothing(store):
    notes.keep(store, "a")
    assert notes.lines(store) == []
    data = "\ufeff# Notes\r\n\r\n* 0123abcd 2020-01-01T00:00:00Z note: One\r\nBy hand".encode()
    files.write_bytes(store.notes_path("a"), data)
    notes.keep(store, "a")
    assert file(store).read_bytes() == data


def test_a_note_may_look_like_an_erasure(store):
    notes.append(store, "a", "[erased 0123abcd]")
    assert statuses(store) == {"[erased 0123abcd]": "live"}


def test_a_removed_line_starts_afresh_though_its_file_returns(store):
    notes.append(store, "a", "Old")
    type_row(store, "Typed")
    before = file(store).read_text()
    notes.remove(store, "a")
    assert not file(store).exists()
    file(store).write_text(before)
    assert statuses(store) == {}
    notes.append(store, "a", "New")
    assert statuses(store) == {"New": "live"}


def test_renaming_there_and_back_keeps_ids_and_retractions(store):
    type_row(store, "Typed and wrong\nTyped")
    notes.append(store, "a", "No.", "retracts", notes.load(store, "a")[0].id)
    notes.append(store, "a", "Added")
    before = [(note.id, note.text, note.status) for note in notes.load(store, "a")]
    for old, new in ("ab", "ba"):
        text = file(store, old).read_text()
        notes.rename(store, old, new)
        notes.rename(store, old, new)
        file(store, old).write_text(text)
        assert [(note.id, note.text, note.status) for note in notes.load(store, new)] == before
        assert statuses(store, old) == {}


@pytest.mark.parametrize("writes", range(4))
def test_a_rename_that_was_cut_short_can_be_run_again(store, monkeypatch, writes):
    notes.append(store, "a", "Kept")
    write_bytes = files.write_bytes
    allowed = iter(range(writes))

    def dying(*arguments, **options):
        next(allowed)
        write_bytes(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises((StopIteration, RuntimeError)):
        patch.setattr(files, "write_bytes", dying)
        notes.rename(store, "a", "b")
    assert statuses(store) | statuses(store, "b") == {"Kept": "live"}
    notes.rename(store, "a", "b")
    assert (statuses(store), statuses(store, "b")) == ({}, {"Kept": "live"})


@pytest.mark.parametrize("data", [b"", b"torn", files.pack({"format": 99})])
def test_a_record_that_cannot_be_read_is_not_overwritten(store, data):
    notes.append(store, "a", "Kept")
    record = Path(note_record.path(store, "a"))
    record.write_bytes(data)
    with pytest.raises(Refused):
        notes.append(store, "a", "More")
    assert record.read_bytes() == data
    assert str(record) in notes.summary(store, "a").error
