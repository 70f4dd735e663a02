"""Requests, each counted once however often it is written, in one file and across files."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from continuity.audit.scan import Requests
from continuity.hosts.history import Stamp

LARGEST = 1 << 53  # a count beyond this is damage

# By id, in order: the context's size, the input, the output and the time.
Ledger = dict[str, tuple[int, int, int, Stamp]]


def columns(ledger: Ledger) -> Requests:
    if not ledger:
        return Requests()
    sizes, sent, written, stamps = zip(*ledger.values(), strict=True)
    return Requests(keys(ledger), _counts(sizes), _counts(sent), _counts(written), list(stamps))


def keys(ids: Iterable[str]) -> list[int]:
    """A number for each id, which is the same in every run."""
    return [zlib.crc32(data := each.encode("utf-8", "replace")) << 32 | zlib.adler32(data) for each in ids]


def _counts(values: tuple[int, ...]) -> list[int]:
    return [value if 0 <= value < LARGEST else 0 for value in values]


def once(tables: Iterable[Requests]) -> tuple[int, int, int]:
    """Requests, input and output."""
    sent: dict[int, int] = {}
    written: dict[int, int] = {}
    for table in tables:
        sent.update(zip(table.keys, table.sent, strict=True))
        written.update(zip(table.keys, table.written, strict=True))
    return len(sent), sum(sent.values()), sum(written.values())
