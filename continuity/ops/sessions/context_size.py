"""How full a session's context is, and how full it may get."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.hosts import transcript
from continuity.ops.project import Project
from continuity.rules import tiers
from continuity.store import files
from continuity.store.rows import Compaction
from continuity.store.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hosts.protocol import Host
    from continuity.hosts.values import Event, Usage

# The handoff comes before the next compaction could correct a size that no longer holds, so it has to expire.
_LEARNT_FOR = 7 * 24 * 3600
_SMALLEST_BELIEVED = 20_000
_AS_EXPECTED = 0.9  # the transcript may lack the latest reply; and the handoff point lies below this share
_TOO_SMALL_TO_MATTER = 10_000  # a host's own prompt and tools take as much
# For estimates, which had better be too high than too low.
_FRESH_SIZE = 20_000
_BYTES_A_TOKEN = 3
_LONGEST_RESULT = 100_000  # hosts cut what is longer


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
    compacted = False
    if host.TRAITS.announces_compaction:
        session.use_model(session.model or latest.model, latest.window)
    else:
        session.use_model(latest.model, latest.window)
        compacted = bool(floor) and any(reading.size is None for reading in (latest, *older))
    if compacted:
        session.take_size(None)
    if latest.size == 0:
        session.estimate_size(_FRESH_SIZE)
    else:
        session.take_size(latest.size)
    return compacted


def count_words(session: Session, event: Event) -> None:
    """What an event adds to the context, which no reply has measured yet."""
    texts = [event.prompt, event.last_message]
    texts += [str(call.arguments) for call in event.calls]
    texts += [result.text[:_LONGEST_RESULT] for result in event.results]
    size = len("".join(texts).encode("utf-8", "replace"))
    session.add_unmeasured(size // _BYTES_A_TOKEN, after_tools=event.kind == "after")


def forget_size(session: Session) -> None:
    """The host may announce a compaction before it records it, so nothing written so far is to be believed."""
    session.take_size(None)
    session.scan_to(transcript.size_of(session.transcript))


def follow_settings(project: Project, session: Session, cwd: str) -> None:
    """Keeps the session's `compacts_at` true, and reads the host's settings only when it may not be."""
    if (session.size or 0) < _TOO_SMALL_TO_MATTER:
        return
    basis = f"{session.model} {project.config.guard_window or session.window} {session.pid}"
    watched = session.settings_read or {}
    if basis == session.compaction_basis and all(files.signature(path) == watched[path] for path in watched):
        return
    from continuity.ops.sessions import host_settings

    size, signatures = host_settings.compaction_size(project, session, cwd)
    session.expect_compaction(size, basis, signatures)


def learn_compaction(project: Project, session: Session) -> None:
    """From one that is about to happen, if it can only be the context's size that brought it on.

    Between turns hosts also compact for another model, or because their cache has gone cold.
    """
    if not (session.in_turn and session.after_tools) or session.size_is_estimate:
        return
    if not (session.model and session.size and session.compacts_at):
        return
    size = session.size + session.unmeasured
    if _SMALLEST_BELIEVED <= size < session.compacts_at * _AS_EXPECTED:
        seen = Compaction(host=session.host, model=_learnt_key(session), size=size, time=time.time())
        project.db.compactions.put(seen)


def _learnt_key(session: Session) -> str:
    """A compaction says nothing of another model, nor of the same one under other settings."""
    return f"{session.model} {session.compacts_at}"


def compaction_size(project: Project, session: Session) -> int | None:
    """None until `follow_settings` has had cause to read them."""
    seen = project.db.compactions.get(session.host, _learnt_key(session))
    if seen and time.time() - seen.time < _LEARNT_FOR:
        return seen.size
    return session.compacts_at


def handoff_point(project: Project, session: Session) -> int:
    return tiers.handoff_point(project.config.guard_handoff_at, compaction_size(project, session))


def point_seen_from_outside(project: Project, session: Session) -> int:
    """What its hooks found stands, since only they have the host's variables."""
    if session.compacts_at is None:
        follow_settings(project, session, session.tree)
    return handoff_point(project, session)
