import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from continuity.store import note_rows, notes
from continuity.store.paths import Store

PIECES = ["\n", "\r", '"', "\\", "<<<<<<< x", "# ", "- 0123abcd t retracts 0123abcd: ", "\u2028", "\x85", "\0", "计"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=5).map("".join).map(str.strip).filter(bool)


def parse(text):
    return note_rows.notes(note_rows.read(text, "a"), "a")


@given(st.lists(st.tuples(texts, st.booleans()), min_size=1, max_size=4), st.randoms())
def test_notes_read_back_in_any_order_of_rows(entries, chance):
    with tempfile.TemporaryDirectory() as folder:
        store, expected = Store(folder), {}
        for text, retracted in entries:
            note_id = notes.append(store, "a", text)
            expected[note_id] = (text, "retracted", text) if retracted else (text, "live", "")
            if retracted:
                notes.append(store, "a", text, "retracts", note_id)
        rows = Path(store.path("notes", "a.md")).read_bytes().decode().split("\n")
    chance.shuffle(rows)
    for text in ("\n".join(rows), "\ufeff" + "\r\n".join(rows * 2)):
        assert {note.id: (note.text, note.status, note.why) for note in parse(text)} == expected


def test_a_reformatted_record_still_retracts():
    text = "1. 0123abcd 2027-01-02T08:00:00Z note: A fact\n•\xa04567abcd\xa0t\xa0retracts\xa00123abcd:\xa0No"
    assert [(note.text, note.status) for note in parse(text)] == [("A fact", "retracted")]


def test_rows_typed_by_hand_are_notes():
    assert [note.text for note in parse("# Notes\n* A fact\n#12 is fixed")] == ["A fact", "#12 is fixed"]
