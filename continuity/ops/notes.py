"""Adding, retracting and erasing notes, and finding what still repeats a retracted one."""

from __future__ import annotations

import os
from contextlib import ExitStack, contextmanager, suppress

from continuity import hosts
from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.rules import secrets, withholding
from continuity.rules.withholding import Withholder
from continuity.store import names, note_rows, notes, paths
from continuity.store.note_rows import Note
from continuity.text import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SHORTEST_ID = 4
_SUGGESTED = 10
_SEARCHED_BYTES = 1 << 20


def listed(project: Project, line: str, everything: bool) -> list[Note]:
    """Fit to show; of every line if none is given. With `everything`, only what was erased is kept back."""
    redactor = Redactor(project)
    shown = []
    for note in _stored(project, line):
        if everything:
            shown.append(redactor.history(note))
        elif note.status == "live":
            shown.append(redactor.note(note))
    return shown


def checked(text: str, origin: str = "note") -> str:
    if not text.strip() or size(text) > notes.MAX_NOTE_BYTES:
        limit = notes.MAX_NOTE_BYTES // 1024
        raise Refused("bad_note", f"A note needs some text, {limit} KiB at most. Put more in a file and name that.")
    secrets.refuse(text, origin)
    return text.strip()


def add(project: Project, line: str, text: str, replaces: str = "") -> str:
    text = checked(text)
    with _locked_if_possible(project):
        if not replaces:
            return notes.append(project.store, line, text)
        old = _live(_find(project, replaces))
        if old.line != line:
            raise Refused("other_line", f"Note {old.id} belongs to the line {old.line}. Give that line's name.")
        note_id = notes.append(project.store, line, text, "replaces", old.id)
        _retract_twins(project, old, f"Replaced by {note_id}.", but=note_id)
        return note_id


def add_new(project: Project, line: str, texts: list[str]) -> bool:
    """For sealing, which holds the documents' lock: a closing note is not doubled, nor a dead one brought back."""
    if not texts:
        return False
    stored = notes.load(project.store, line)
    known = {note.text for note in stored}
    erased = {note.digests.partition(" ")[0] for note in stored}
    added = False
    for text in dict.fromkeys(texts):
        if text not in known and note_rows.digest(text) not in erased:
            notes.append(project.store, line, text)
            added = True
    return added


def retract(project: Project, note_id: str, why: str) -> Note:
    why = checked(why, "--why")
    with _locked_if_possible(project):
        note = _live(_find(project, note_id))
        _retract_twins(project, note, why)
    return note


def erase(project: Project, note_id: str, why: str) -> Note:
    """Retracts the note too, if it is live. Returns it with the text that it had."""
    import shutil

    why = checked(why, "--why")
    store = project.store
    with _locked_if_possible(project) as is_locked:
        if not is_locked:
            raise Refused("cannot_write", "The record is read-only from here. Erase the note from outside the sandbox.")
        note = _find(project, note_id)
        if note.digests:
            notes.keep(store, note.line)
        else:
            _retract_twins(project, note, why)
            notes.erase(store, note.line, note, withholding.traces(note.text))
        _erase_from_messages(project, note)
        # A closing note was parsed with its bundle, and audit may have quoted the command that added a note.
        with suppress(FileNotFoundError):
            for shelf in os.scandir(store.run_path("cache")):
                if shelf.is_dir():
                    shutil.rmtree(shelf.path, ignore_errors=True)
        shutil.rmtree(paths.user_cache("audit"), ignore_errors=True)
    return note


def _erase_from_messages(project: Project, note: Note) -> None:
    withhold = Withholder([note], [])
    with project.db.transaction():
        for message in project.db.messages.on_line(note.line):
            message.text = withhold(message.text)
            project.db.messages.put(message)


def surviving_copies(project: Project, note: Note) -> list[str]:
    """Places, as `file:line`, from which an agent can still read the note without us."""
    finder = Withholder([note], [])
    places = []
    for path in _searched_files(project):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_SEARCHED_BYTES)
            for start, _, _ in finder.copies(text):
                row = text.count("\n", 0, start) + 1
                places.append(f"{project.shown(path)}:{row}")
    return list(dict.fromkeys(places))


def surviving_notes(project: Project, note: Note) -> list[Note]:
    """Other notes, of any line, that hold an erased one's words."""
    finder = Withholder([note], [])
    found = []
    for line in notes.lines(project.store):
        with suppress(Refused):
            found += [other for other in notes.load(project.store, line) if finder.copies(other.text)]
    return [other for other in found if not other.digests]


@contextmanager
def _locked_if_possible(project: Project) -> Iterator[bool]:
    """A sandbox may keep the record, and with it the documents' lock, read-only."""
    with ExitStack() as stack:
        is_locked = True
        try:
            stack.enter_context(project.documents_locked())
        except OSError as error:
            if error.errno not in notes.READ_ONLY:
                raise
            is_locked = False
        yield is_locked


def _stored(project: Project, line: str = "") -> list[Note]:
    if line:
        return notes.load(project.store, line)
    found = []
    for name in notes.lines(project.store):
        found += notes.load(project.store, name)
    return found


def _retract_twins(project: Project, note: Note, why: str, but: str = "") -> None:
    for twin in notes.load(project.store, note.line):
        if twin.status == "live" and twin.text == note.text and twin.id != but:
            notes.append(project.store, note.line, why, "retracts", twin.id)


def _find(project: Project, note_id: str) -> Note:
    every = _stored(project)
    note_id = note_id.strip()
    matches = []
    if len(note_id) >= _SHORTEST_ID:
        matches = [note for note in every if note.id.startswith(note_id.lower())]
    if len(matches) == 1:
        return matches[0]
    problem = "No note has the id"
    if matches:
        problem = "Several notes have an id that starts"
    live = [note for note in matches or every if note.status == "live"]
    live.sort(key=lambda note: note.time)
    choices = ", ".join(f"{note.id} ({note.line})" for note in live[-_SUGGESTED:]) or "none"
    raise Refused("unknown_note", f"{problem} {note_id!r}. The latest: {choices}. Run `continuity note list`.")


def _live(note: Note) -> Note:
    if note.status != "live":
        raise Refused("dead_note", f"Note {note.id} is {note.status} already. See `continuity note list --all`.")
    return note


def _searched_files(project: Project) -> list[str]:
    store = project.store
    found = []
    for name in names.in_folder(store.path("lines")):
        found += [store.bundle_path(name), store.draft_path(name)]
    with suppress(OSError):  # texts that sealing refused or replaced
        found += sorted(entry.path for entry in os.scandir(store.run_path("drafts")))
    for name in hosts.NAMES:
        found += hosts.load(name).memory_files(store.root, store.tree)
    return list(dict.fromkeys(found))
