"""How full a session's context is, and how full it may get."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.hosts import transcript
from continuity.hosts.values import Usage
from continuity.ops.project import Project
from continuity.rules import tiers
from continuity.store.rows import Compaction
from continuity.store.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from continuity.hosts.protocol import Host

# The handoff comes before the next compaction could correct a size that no longer holds, so it has to expire.
_LEARNT_FOR = 7 * 24 * 3600
_SMALLEST_BELIEVED = 20_000
_WINDOW_WITHIN = 3


def _readings(host: Host, path: str, floor: int = 0) -> Iterator[Usage]:
    for _, record in transcript.backward(path, host.TRAITS.usage_marks, floor):
        if not record.get("isSidechain") or "subagents" in path:
            yield from filter(None, [host.usage(record)])


def current(host: Host, path: str) -> Usage | None:
    return next(_readings(host, path), None)


def first_size(host: Host, path: str) -> int | None:
    usages = filter(None, map(host.usage, transcript.forward(path, host.TRAITS.usage_marks)))
    return next((usage.size for usage in usages), None)


def measure(session: Session) -> bool:
    """Takes in what the transcript has gained, and says whether that shows a compaction which no hook announced."""
    host, end = hosts.load(session.host), transcript.size_of(session.transcript)
    floor = session.scanned if session.scanned <= end else 0
    session.scanned = end
    readings = _readings(host, session.transcript, floor)
    if (latest := next(readings, None)) is None:
        return False
    session.size, session.model = latest.size, session.model or latest.model
    session.window = latest.window or session.window
    if not host.TRAITS.announces_compaction:
        session.model = latest.model or session.model
        return bool(floor) and any(usage.size is None for usage in (latest, *readings))
    if session.window is None and not floor:  # not every kind of record has it
        earlier = (usage.window for _, usage in zip(range(_WINDOW_WITHIN), readings, strict=False))
        session.window = next(filter(None, earlier), None)
    return False


def forget_size(session: Session) -> None:
    """The host may announce a compaction before it records it, so nothing written so far is to be believed."""
    session.size, session.scanned = None, transcript.size_of(session.transcript)


def learn_compaction(project: Project, session: Session) -> None:
    if session.model and session.size and session.size >= _SMALLEST_BELIEVED:
        project.db.compactions.put(
            Compaction(host=session.host, model=session.model, size=session.size, time=time.time())
        )


def compaction_size(project: Project, session: Session) -> int | None:
    by_rule = hosts.load(session.host).compacts_at(project.config.guard_window or session.window, session.model)
    seen = None if project.config.guard_window else project.db.compactions.get(session.host, session.model)
    learnt = seen.size if seen and time.time() - seen.time < _LEARNT_FOR else None
    return min(filter(None, (by_rule, learnt)), default=None)


def handoff_point(project: Project, session: Session) -> int:
    return tiers.handoff_point(project.config.guard_handoff_at, compaction_size(project, session))
