"""From a file's bytes to its `Scan`. No line stops the reading, and only one is held at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import msgspec

from continuity.audit.scan import Scan
from continuity.audit.tally import Tally
from continuity.errors import Refused
from continuity.hosts import history
from continuity.hosts.transcript import records_in
from continuity.structs import Json

LONGEST = 24 << 20  # of a line, or of a file that is one JSON object
_LONGEST_MENDED = 8 << 20  # mending makes several copies
_OPENING_LINES, _STARTS_TRIED = 500, 40
_STRETCH = 16 << 20
_BUFFER = 1 << 20

Advance = Callable[[int], None]


def read(path: str, advance: Advance) -> Scan:
    """`advance` is told of the bytes read, now and then."""
    with open(path, "rb", buffering=_BUFFER) as file:
        host, whole = _recognise(file)
        file.seek(0)
        tally = Tally(host)
        source = history.load(host)
        decode, take = msgspec.json.Decoder(source.Entry).decode, source.reader(path, tally)
        if whole:
            _read_whole(file, decode, take, tally)
        else:
            _read_lines(file, decode, take, tally, advance)
    scan = tally.finish()
    scan.id = scan.id or history.stem(path)
    return scan


def _recognise(file: BinaryIO) -> tuple[str, bool]:
    """The host, and whether the file is one object written over many lines."""
    first = file.readline(64)
    file.seek(0)
    if first.lstrip(b"\xef\xbb\xbf").strip() == b"{":
        if file.seek(0, 2) > LONGEST:
            raise Refused("too_large", f"one JSON object of over {LONGEST >> 20} MiB")
        file.seek(0)
        if host := _host_of(_outline(file.read())):
            return host, True
        file.seek(0)
    for line in islice(iter(partial(file.readline, _LONGEST_MENDED), b""), _OPENING_LINES):
        if host := _host_of(records_in(line)):
            return host, False
        if file.tell() > 2 * LONGEST:
            break
    raise Refused("not_a_transcript", "not a transcript of any known host" if first else "empty")


def _outline(data: bytes) -> list[Json]:
    """The object, with its values left unbuilt where that can be done."""
    try:
        return [msgspec.json.decode(data, type=dict[str, msgspec.Raw])]
    except (ValueError, RecursionError):
        return records_in(data)


def _read_whole(file: BinaryIO, decode: Callable[[bytes], Any], take: Callable[[Any], None], tally: Tally) -> None:
    try:
        entry = decode(file.read())
    except (ValueError, RecursionError):
        file.seek(0)
        _mend(file.read(), decode, take, tally)
    else:
        take(entry)


def _host_of(records: list[Json]) -> str:
    return next((name for name in history.NAMES if any(map(history.load(name).recognises, records))), "")


def _read_lines(
    file: BinaryIO, decode: Callable[[bytes], Any], take: Callable[[Any], None], tally: Tally, advance: Advance
) -> None:
    unreported = 0
    for tally.row, line in enumerate(iter(partial(file.readline, LONGEST), b""), 1):
        unreported += len(line)
        try:
            entry = decode(line)
        except (ValueError, RecursionError):
            if len(line) == LONGEST and not line.endswith(b"\n"):
                unreported += sum(_rest_of_line(file))
            _mend_line(line, decode, take, tally)
        else:
            take(entry)
        if unreported > _STRETCH:
            tally.replay.settle()
            advance(unreported)
            unreported = 0


def _rest_of_line(file: BinaryIO) -> Iterator[int]:
    for piece in iter(partial(file.readline, _BUFFER), b""):
        yield len(piece)
        if piece.endswith(b"\n"):
            return


def _mend_line(line: bytes, decode: Callable[[bytes], Any], take: Callable[[Any], None], tally: Tally) -> None:
    if len(line) > _LONGEST_MENDED:
        tally.skip("oversized")
    elif line.strip():
        _mend(line, decode, take, tally)


def _mend(data: bytes, decode: Callable[[bytes], Any], take: Callable[[Any], None], tally: Tally) -> None:
    """The standard parser takes what the fast one refuses: joined lines, bad UTF-8, halves of characters."""
    records = records_in(data)
    if not records or not data.rstrip().endswith(b"}"):
        torn = bool(records) or data.lstrip().startswith(b"{")
        tally.skip("torn" if torn else "not_an_object")
        records = records or (_after_tear(data, tally.scan.host) if torn else [])
    while records:
        try:
            entry = decode(json.dumps(records.pop(0), ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError):
            tally.skip("unknown_shape")
        else:
            take(entry)


def _after_tear(line: bytes, host: str) -> list[Json]:
    """A host that was killed in mid-line writes its next record straight after the stump."""
    if len(line) < _BUFFER:
        for start in islice(re.finditer(rb'\{"', line), 1, _STARTS_TRIED):
            try:
                record = json.loads(line[start.start() :])
            except (ValueError, RecursionError):
                continue
            return [record] if history.load(host).recognises(record) else []
    return []
