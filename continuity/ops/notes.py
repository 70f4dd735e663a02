"""Adding and retracting notes, and finding what still repeats a retracted one."""

from __future__ import annotations

from contextlib import suppress

from continuity import hosts
from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.rules.withholding import Withholder
from continuity.store import names, notes
from continuity.store.notes import Note, Summary
from continuity.text import size

_SHORTEST_ID = 4
_KEPT_AT_EACH_END = 1200
_SEARCHED_BYTES = 1 << 20


def summaries(project: Project) -> dict[str, Summary]:
    return {line: notes.summary(project.store, line) for line in names.listed(project.store, "notes")}


def withholder(known: dict[str, Summary]) -> Withholder:
    dead = [note for summary in known.values() for note in summary.dead]
    return Withholder(dead, [note for summary in known.values() for note in summary.later])


def withholder_for(project: Project, line: str) -> Withholder:
    """Refuses if the line's own notes cannot be read: nobody knows then which of its words were taken back."""
    known = summaries(project)
    if line in known and known[line].error:
        raise Refused("unreadable_notes", known[line].error)
    return withholder(known)


def withheld_refusal(project: Project, error: Refused) -> Refused:
    """A refusal may quote a bundle. Quotations are cut short only here: half a note would not be recognised."""
    message = withholder(summaries(project))(error.message)
    if len(message) > 2 * _KEPT_AT_EACH_END:
        message = f"{message[:_KEPT_AT_EACH_END]} … {message[-_KEPT_AT_EACH_END:]}"
    return Refused(error.reason, message, error.exit_code)


def listed(project: Project, line: str = "") -> list[Note]:
    chosen = [line] if line else names.listed(project.store, "notes")
    return [note for name in chosen for note in notes.load(project.store, name)]


def checked(text: str) -> str:
    if not text.strip() or size(text) > notes.MAX_NOTE_BYTES:
        limit = notes.MAX_NOTE_BYTES // 1024
        raise Refused("bad_note", f"A note needs some text, {limit} KiB at most. Put more in a file and name that.")
    return text.strip()


def add(project: Project, line: str, text: str, replaces: str = "") -> str:
    with project.documents_locked():
        if not replaces:
            return notes.append(project.store, line, checked(text))
        old = _live_note(project, replaces)
        if old.line != line:
            raise Refused("other_line", f"Note {old.id} belongs to the line {old.line}. Give that line's name.")
        note_id = notes.append(project.store, line, checked(text), f"replaces {old.id}")
        _retract_twins(project, old, f"Replaced by {note_id}.", but=note_id)
        return note_id


def retract(project: Project, note_id: str, why: str) -> Note:
    with project.documents_locked():
        note = _live_note(project, note_id)
        _retract_twins(project, note, checked(why))
    return note


def _retract_twins(project: Project, note: Note, why: str, but: str = "") -> None:
    for twin in notes.load(project.store, note.line):
        if twin.status == "live" and twin.text == note.text and twin.id != but:
            notes.append(project.store, note.line, why, f"retracts {twin.id}")
    notes.summary(project.store, note.line)  # remembered, should the file become unreadable


def _live_note(project: Project, note_id: str) -> Note:
    every, note_id = listed(project), note_id.strip()
    matches = [note for note in every if len(note_id) >= _SHORTEST_ID and note.id.startswith(note_id.lower())]
    if len(matches) != 1:
        latest = sorted((note for note in matches or every if note.status == "live"), key=lambda note: note.time)[-10:]
        choices = ", ".join(f"{note.id} ({note.line})" for note in latest) or "none"
        problem = "Several notes have an id that starts" if matches else "No note has the id"
        raise Refused("unknown_note", f"{problem} {note_id!r}. The latest: {choices}. Run `continuity note list`.")
    if matches[0].status != "live":
        raise Refused("dead_note", f"Note {note_id} is {matches[0].status} already. See `continuity note list --all`.")
    return matches[0]


def surviving_copies(project: Project, note: Note) -> list[str]:
    """Places, as `file:line`, from which an agent can still read the note without us."""
    finder, places = Withholder([note], []), []
    store, every = project.store, names.listed(project.store)
    bundles = dict.fromkeys(path for name in every for path in (store.bundle_path(name), store.draft_path(name)))
    for path in [*bundles, *_memory_files(project)]:
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_SEARCHED_BYTES)
            rows = (text.count("\n", 0, start) + 1 for start, _, _ in finder.copies(text))
            places += [f"{project.shown(path)}:{row}" for row in rows]
    return places


def _memory_files(project: Project) -> list[str]:
    found = []
    for name in hosts.NAMES:
        found += hosts.load(name).memory_files(project.store.root, project.store.tree)
    return found
