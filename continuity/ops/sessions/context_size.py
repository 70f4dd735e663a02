"""How full a session's context is, and how full it may get."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.hosts import transcript
from continuity.ops.project import Project
from continuity.rules import tiers
from continuity.store.rows import Compaction
from continuity.store.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hosts.protocol import Host
    from continuity.hosts.values import Usage

# The handoff comes before the next compaction could correct a size that no longer holds, so it has to expire.
_LEARNT_FOR = 7 * 24 * 3600
_SMALLEST_BELIEVED = 20_000


def current(host: Host, path: str) -> Usage | None:
    return next(host.readings(path), None)


def first_size(host: Host, path: str) -> int | None:
    reading = host.first_reading(path)
    if reading is None:
        return None
    return reading.size


def measure(session: Session) -> bool:
    """Takes in what the transcript has gained, and says whether that shows a compaction which no hook announced."""
    host = hosts.load(session.host)
    floor = session.scanned
    session.scan_to(transcript.size_of(session.transcript))
    if floor > session.scanned:  # the file was replaced
        floor = 0
    older = host.readings(session.transcript, floor)
    latest = next(older, None)
    if latest is None:
        return False
    session.take_size(latest.size)
    if host.TRAITS.announces_compaction:
        session.use_model(session.model or latest.model, latest.window)
        return False
    session.use_model(latest.model, latest.window)
    if not floor:
        return False
    return latest.size is None or any(reading.size is None for reading in older)


def forget_size(session: Session) -> None:
    """The host may announce a compaction before it records it, so nothing written so far is to be believed."""
    session.take_size(None)
    session.scan_to(transcript.size_of(session.transcript))


def learn_compaction(project: Project, session: Session) -> None:
    if session.model and session.size and session.size >= _SMALLEST_BELIEVED:
        seen = Compaction(host=session.host, model=session.model, size=session.size, time=time.time())
        project.db.compactions.put(seen)


def compaction_size(project: Project, session: Session) -> int | None:
    host = hosts.load(session.host)
    if project.config.guard_window:
        return host.compacts_at(project.config.guard_window, session.model)
    by_rule = host.compacts_at(session.window, session.model)
    seen = project.db.compactions.get(session.host, session.model)
    if seen is None or time.time() - seen.time >= _LEARNT_FOR:
        return by_rule
    return min(seen.size, by_rule or seen.size)


def handoff_point(project: Project, session: Session) -> int:
    return tiers.handoff_point(project.config.guard_handoff_at, compaction_size(project, session))
