"""This machine's copy of a line's note rows, which no git command reaches, and how a file is joined with it."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.store import files, note_rows
from continuity.store.note_rows import Row
from continuity.store.paths import Store
from continuity.structs import Struct

FORMAT = 1
_ENDING = ".rows"


class Record(Struct):
    rows: list[Row]  # a row that was edited in the file is here in each of its wordings, the latest last
    removed: list[str]  # ids from before the line was removed or renamed


def lines(store: Store) -> list[str]:
    folder = store.run_path("notes")
    if not os.path.isdir(folder):
        return []
    return [name.removesuffix(_ENDING) for name in os.listdir(folder) if name.endswith(_ENDING)]


def path(store: Store, line: str) -> str:
    return store.run_path("notes", line + _ENDING)


def packed(store: Store, line: str) -> bytes | None:
    if not os.path.exists(path(store, line)):
        return None
    with open(path(store, line), "rb") as file:
        return file.read()


def unpack(store: Store, line: str, data: bytes | None) -> Record:
    if data is None:
        return Record(rows=[], removed=[])
    fields = files.unpack(data)
    if not fields:
        advice = "Delete it, and the notes file alone counts."
        raise Refused("damaged_notes", f"{path(store, line)}:1: this copy of the notes is damaged. {advice}")
    if fields["format"] > FORMAT:
        raise Refused("newer_format", f"{path(store, line)}:1: a newer continuity wrote this. Upgrade yours.")
    rows = note_rows.read("\n".join(fields["rows"]), line)
    return Record(rows=[row for row in rows if row.id], removed=fields["removed"])


def save(store: Store, line: str, record: Record) -> None:
    fields = {"format": FORMAT, "rows": [row.raw for row in record.rows], "removed": record.removed}
    data = files.pack(fields)
    if data != packed(store, line):
        files.private_folder(store.run_path())
        files.write_bytes(path(store, line), data)


def joined(in_file: list[Row], record: Record) -> tuple[list[Row], Record]:
    """The rows that the file should have, and the record once it has taken the file's in."""
    removed = set(record.removed)
    in_file = [row for row in in_file if row.id not in removed]
    known = _taken_in(in_file, record.rows)
    in_force = {_place(row): row for row in known}
    erased = {row.id for row in known if row.digests}
    rows = []
    placed = set()
    for row in in_file:
        latest = in_force.get(_place(row))
        if latest is None:
            if row.id not in erased:
                rows.append(row)
        elif _place(row) not in placed:
            placed.add(_place(row))
            if _wording(row) == _wording(latest):
                latest = row  # as its author laid it out
            rows.append(latest)
    rows += [row for place, row in in_force.items() if place not in placed]
    return rows, Record(rows=known, removed=record.removed)


def _taken_in(in_file: list[Row], recorded: list[Row]) -> list[Row]:
    """A wording that was seen before is git's doing, and a new one is an edit. Nothing follows an erasure."""
    ended = {row.target for row in (*recorded, *in_file)}
    known = {_wording(row): row for row in recorded}
    for row in in_file:
        if row.by_hand and row.id not in ended:
            continue  # it is the file's, to be reworded or deleted there
        if row.id and _wording(row) not in known:
            known[_wording(row)] = note_rows.entry(row)
    erased = {row.id for row in known.values() if row.digests}
    return [row for row in known.values() if row.digests or row.id not in erased]


def _place(row: Row) -> tuple[str, str]:
    """With the target, so that no edit of a row undoes its retraction."""
    return row.id, row.target


def _wording(row: Row) -> tuple[str, ...]:
    return row.id, row.target, row.verb, row.text, row.digests
