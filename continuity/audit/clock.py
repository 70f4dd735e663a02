"""Transcripts' times."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from continuity.hosts.history import Stamp

_YEAR_3000 = 32_503_680_000
# Hosts stamp a reply with the time at which it began, and may write it after later records.
_SLACK = 60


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


class Clock:
    """When a transcript starts and ends, and how often its time runs backwards."""

    def __init__(self) -> None:
        self.started: float | None = None
        self.last: Any = None
        self.latest: Stamp = None
        self.jumps = 0

    def back_by(self, stamp: Any) -> float:
        """How far this stamp lies before the last one, or 0. Stamps sort as they are, so few need parsing."""
        if type(stamp) is type(self.last) and stamp and stamp >= self.last:
            self.last = stamp
            return 0
        now, last = seconds(stamp), seconds(self.last)
        if now is None:
            return 0
        self.started, self.latest, self.last = self.started or now, self.ending(), stamp
        if last is None or now >= last - _SLACK:
            return 0
        self.jumps += 1
        return last - now

    def ending(self) -> Stamp:
        return max(self.latest, self.last, key=lambda stamp: seconds(stamp) or 0)


def iso(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
