"""Transcripts' times."""

from __future__ import annotations

from datetime import UTC, datetime

from continuity.hosts.history import Stamp

_YEAR_3000 = 32_503_680_000


def seconds(stamp: Stamp) -> float | None:
    if isinstance(stamp, str):
        try:
            time = datetime.fromisoformat(stamp)
        except ValueError:
            return None
        found = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    else:
        found = stamp / 1000 if stamp and stamp < _YEAR_3000 * 1000 else 0
    return found if 0 < found < _YEAR_3000 else None


def iso(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
