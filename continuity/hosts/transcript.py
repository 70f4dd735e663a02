"""Reading the few transcript records that matter, at a cost that does not grow with the file."""

from __future__ import annotations

import json
import os

from continuity.structs import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

_BLOCK = 1 << 16
# A hook may not take long; what lies further from the end than this is unknown.
REACH = 256 << 20


def size_of(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def records_in(line: bytes) -> list[Json]:
    """The whole JSON objects that a line starts with: hosts tear lines, and sometimes join two."""
    rest, found, decoder = line.decode("utf-8", "replace").lstrip("\ufeff \t"), [], json.JSONDecoder()
    while rest.startswith("{"):
        try:
            record, end = decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            break
        found.append(record)
        rest = rest[end:].lstrip()
    return found


def backward(path: str, marks: tuple[bytes, ...], floor: int = 0) -> Iterator[tuple[int, Json]]:
    """Records of the lines that hold a mark and end past `floor`, newest first, each with its line's end."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=0) as file:
        for start, end in _marked_lines(file, marks, floor):
            file.seek(start)
            for record in reversed(records_in(file.read(end - start))):
                yield end, record


def forward(path: str, marks: tuple[bytes, ...]) -> Iterator[Json]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        while file.tell() < REACH and (line := file.readline(REACH)):
            if any(mark in line for mark in marks):
                yield from records_in(line)


def _marked_lines(file: BinaryIO, marks: tuple[bytes, ...], floor: int) -> Iterator[tuple[int, int]]:
    """Spans only, so that a line of many megabytes with no mark is never held in memory."""
    position = end = file.seek(0, os.SEEK_END)
    limit, overlap, marked = max(0, end - REACH), max(map(len, marks)), False
    while position > limit and end > floor:
        start = max(limit, position - _BLOCK)
        file.seek(start)
        block, stop = file.read(position - start + overlap), position - start
        while end > floor:
            newline = block.rfind(b"\n", 0, stop)
            marked = marked or any(block.find(mark, newline + 1, end - start) >= 0 for mark in marks)
            if newline < 0:
                break
            if marked:
                yield start + newline + 1, end
            end, stop, marked = start + newline, newline, False
        position = start
    if marked and position == 0:
        yield 0, end
