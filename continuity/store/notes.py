"""Notes: one record to a row, only ever appended, so that git's union merge cannot tear one.

- 7c1e90ab 2027-01-02T08:00:00Z note: Drafts keep the old rounding.
- 41d2c6f0 2027-01-02T09:00:00Z replaces 7c1e90ab: Drafts are migrated.
- 9be0417c 2027-01-02T10:00:00Z retracts 41d2c6f0: Only new drafts are.
"""

from __future__ import annotations

import json
import os
import re
import time
import zlib
from contextlib import suppress

from continuity.errors import Refused
from continuity.store import cache, files
from continuity.store.paths import STORE, Store
from continuity.structs import Json, Struct

FORMAT = 1
MAX_NOTE_BYTES = 16 * 1024
_MAX_FILE_BYTES = 64 << 20
_HEADER = "<!-- continuity notes, format "
# Whatever an editor has made of the bullet and the spaces: a record taken for plain text would undo a retraction.
_ROW = r".{0,8}?([0-9a-f]{8})\s+(\S+)\s+(?:note|(replaces|retracts)\s+([0-9a-f]{8})):\s?(.*)"
_SHOWN = 3


class Note(Struct):
    id: str
    line: str
    time: str
    text: str
    status: str = "live"  # live | retracted | replaced
    why: str = ""  # the reason for retracting it, or the id of its replacement
    until: str = ""  # when it stopped being live


class Summary(Struct):
    latest: list[Note]  # the last few that are live
    dead: list[Note]
    later: list[Note]  # live notes that were added since some note died, and so may rightly repeat it
    error: str = ""  # if the file cannot be read; then `dead` is as it was last seen


def timestamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def load(store: Store, line: str) -> list[Note]:
    return parse(_read(store, line), line)


def summary(store: Store, line: str) -> Summary:
    def fields() -> Json:
        notes = parse(text, line)
        live = [note for note in notes if note.status == "live"]
        dead = [note for note in notes if note.status != "live"]
        replacements, died = {note.why for note in dead}, {note.text: note.until for note in dead}
        # A teammate's twin that was written before the retraction does not overrule it.
        later = [note for note in live if note.id in replacements or note.time >= died.get(note.text, "~")]
        twins = {note.id for note in live if note.text in died} - {note.id for note in later}
        live = [note for note in live if note.id not in twins]
        groups = {"latest": live[-_SHOWN:], "dead": dead, "later": later}
        return {key: [vars(note) for note in group] for key, group in groups.items()}

    try:
        text = _read(store, line)
        groups, error = cache.parsed(store.run_path(), f"notes/{line}", text, fields), ""
    except Refused as refusal:
        groups = {"dead": [], "later": []} | cache.last_parsed(store.run_path(), f"notes/{line}") | {"latest": []}
        error = refusal.message
    return Summary(**{key: [Note(**note) for note in group] for key, group in groups.items()}, error=error)


def append(store: Store, line: str, text: str, verb: str = "note") -> str:
    """Returns the new record's id. The caller holds the documents' lock."""
    old, note_id = _read(store, line), os.urandom(4).hex()
    old = old or f"{_HEADER}{FORMAT} -->\n"
    plain = text.isprintable() and not text.startswith('"')
    row = f"- {note_id} {timestamp()} {verb}: {text if plain else json.dumps(text, ensure_ascii=False)}\n"
    files.write_text(_path(store, line), old + ("" if old.endswith("\n") else "\n") + row)
    return note_id


def parse(text: str, line: str) -> list[Note]:
    notes: dict[str, Note] = {}
    endings: list[tuple[str, str, str, str]] = []
    pattern, last_time = re.compile(_ROW), ""
    for row in map(str.strip, text.replace("\r", "\n").replace("\n\ufeff", "\n").lstrip("\ufeff").split("\n")):
        if match := pattern.fullmatch(row):
            note_id, last_time, verb, target, words = match.groups()
            if verb != "retracts":
                notes[note_id] = Note(id=note_id, line=line, time=last_time, text=_unquoted(words))
            if verb:
                endings.append((target, verb, note_id if verb == "replaces" else _unquoted(words), last_time))
        elif row and not row.startswith(("# ", "##", "<!--", "<<<<<<<", "=======", ">>>>>>>", "|||||||")):
            words = re.sub(r"^[-*+•] +", "", row)  # typed by hand
            note_id = f"{zlib.crc32(f'{line} {words}'.encode()):08x}"
            notes[note_id] = Note(id=note_id, line=line, time=last_time, text=words)
    for target, verb, why, when in endings:
        if note := notes.get(target):
            note.status, note.why, note.until = "replaced" if verb == "replaces" else "retracted", why, when
    return sorted(notes.values(), key=lambda note: note.time)


def _unquoted(words: str) -> str:
    if words.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(words))
    return words


def _path(store: Store, line: str) -> str:
    return store.path("notes", f"{line}.md")


def _read(store: Store, line: str) -> str:
    path, origin = _path(store, line), f"{STORE}/notes/{line}.md"
    try:
        text = files.read_text(path, _MAX_FILE_BYTES, origin, within=store.dir) if os.path.lexists(path) else ""
    except OSError as error:
        raise Refused("io_error", f"{origin}:1: {error.strerror}. Make it readable.") from None
    if "\0" in text:  # UTF-16, in which no retraction would be recognised
        raise Refused("not_utf8", f"{origin}:1: this holds NUL bytes. Save it as UTF-8, without them.")
    version = text[:100].partition(_HEADER)[2].partition(" ")[0]
    if version.isdecimal() and int(version) > FORMAT:
        raise Refused("newer_format", f"{origin}:1: a newer continuity wrote this (format {version}). Upgrade yours.")
    return text
