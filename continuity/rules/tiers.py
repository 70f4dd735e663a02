"""The guard's arithmetic."""

from __future__ import annotations

SHARES = (0.7, 0.85, 1.0)
CALLS_OF_GRACE = 10
_BEFORE_COMPACTION = 85


def handoff_point(handoff_at: int, *compaction_sizes: int | None) -> int:
    points = [size * _BEFORE_COMPACTION // 100 for size in compaction_sizes if size]
    return min([handoff_at, *points])


def tier(size: int | None, point: int) -> int:
    if size is None:
        return 0
    return sum(size >= round(point * share) for share in SHARES)


def tier_to_announce(reached: int, event_kind: str) -> int:
    if event_kind == "prompt":
        return min(reached, 2)  # the person gets their answer first
    if event_kind == "stop" and reached == 2:
        return 1  # a word to the model would force another turn
    return reached
