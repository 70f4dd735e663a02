"""The guard's arithmetic."""

from __future__ import annotations

from continuity.store.rows import Session

SHARES = (0.7, 0.85, 1.0)
MOST_BLOCKS = 2
CALLS_OF_GRACE = 10
_BEFORE_COMPACTION = 85


def handoff_point(handoff_at: int, *compaction_sizes: int | None) -> int:
    return min([handoff_at, *(size * _BEFORE_COMPACTION // 100 for size in compaction_sizes if size)])


def tier(size: int | None, point: int) -> int:
    return 0 if size is None else sum(size >= round(point * share) for share in SHARES)


def wants_successor(session: Session) -> bool:
    """One that was asked just before the host compacted has still ended its turn for us, and expects a successor."""
    return session.due == "context" or (session.due == "compacted" and session.handoff_at >= session.due_at)


def left_alone_until(size: int) -> int:
    return size + size // 5
