"""The lock: leases that outlive the short processes which take them."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.ops.project import Project
from continuity.rules import lease as rules
from continuity.store.rows import Lease, Session, short_id
from continuity.structs import Json
from continuity.system import clock, process

# `lock run` passes its owner down, so that an agent started under it is not locked out by it.
OWNER_VARIABLE = "CONTINUITY_LEASE"
_OF_SESSIONS = ("session", "hop")


def is_live(lease: Lease) -> bool:
    alive = process.is_alive(lease.keeper) or process.is_alive(lease.process)
    # Esc fires no hook on some hosts; the transcript is the only sign.
    interrupted = hosts.load(lease.host).interrupted_at(lease.transcript) if lease.transcript else 0
    return not rules.has_lapsed(lease, clock.moment(), alive, interrupted)


def live(project: Project) -> list[Lease]:
    return list(filter(is_live, project.db.leases.all()))


def holders(session: str) -> tuple[str, ...]:
    return (session, os.environ.get(OWNER_VARIABLE, ""))


def rival(project: Project, tree: str, line: str, own: tuple[str, ...] = ()) -> Lease | None:
    """Someone else's live lease on this tree or this line."""
    competing = (lease for lease in project.db.leases.all() if rules.competes(lease, tree, line))
    return next((lease for lease in competing if not rules.is_own(lease, own, line) and is_live(lease)), None)


def take(project: Project, wanted: Lease, own: tuple[str, ...] = ()) -> Lease | None:
    """Returns the lease that is in the way, or None once the caller holds one."""
    with project.db.transaction():
        if holder := rival(project, wanted.tree, wanted.line, own):
            return holder
        covered = False
        for lease in project.db.leases.all():
            if not rules.competes(lease, wanted.tree, wanted.line):
                continue
            if not (rules.is_own(lease, own, wanted.line) and is_live(lease)):
                project.db.leases.drop(lease.tree)  # it has lapsed, and its holder's next hook must not revive it
            elif lease.tree == wanted.tree:
                covered = _covers(lease, wanted)
        if not covered:
            project.db.leases.put(wanted)
    return None


def _covers(held: Lease, wanted: Lease) -> bool:
    """A lease that the caller has already is kept, unless the one that it asks for may have to outlast it."""
    return wanted.kind in _OF_SESSIONS or held.kind == "run" or (held.kind, wanted.kind) == ("manual", "run")


def of_session(project: Project, session: Session, tree: str) -> Lease:
    return Lease(
        tree=tree,
        line=session.line,
        owner=session.id,
        kind="hop" if session.automation and not session.attended else "session",
        host=session.host,
        session=session.id,
        automation=session.automation,
        idle=project.config.lock_idle,
        pulse=session.pulse,
        busy=bool(session.running),
        process=session.process,
        transcript=session.transcript,
    )


def _held_by(project: Project, session: Session) -> list[Lease]:
    return [lease for lease in project.db.leases.all() if lease.session == session.id and lease.kind in _OF_SESSIONS]


def renew(project: Project, session: Session) -> None:
    for lease in _held_by(project, session):
        lease.pulse, lease.busy, lease.transcript = session.pulse, bool(session.running), session.transcript
        lease.process = session.process or lease.process
        lease.kind = "session" if session.attended else lease.kind
        project.db.leases.put(lease)


def release(project: Project, session: Session) -> None:
    for lease in _held_by(project, session):
        project.db.leases.drop(lease.tree)


def amend(project: Project, holder: str, **fields: object) -> None:
    """A sign of life, and perhaps other news, from the runner or `lock run`."""
    with project.db.transaction():
        for lease in project.db.leases.all():
            if holder in (lease.owner, lease.automation):
                vars(lease).update(fields, pulse=clock.moment())
                project.db.leases.put(lease)


def give_up(project: Project, holder: str) -> None:
    with project.db.transaction():
        for lease in project.db.leases.all():
            if holder in (lease.owner, lease.automation):
                project.db.leases.drop(lease.tree)


def describe(lease: Lease) -> str:
    from continuity.durations import show_duration

    now = clock.moment()
    if lease.expires is not None:
        return f"{lease.line} ({lease.owner}), {show_duration(max(0, lease.expires - now['wall']))} left"
    who = f"{lease.host} {short_id(lease.owner)}" if lease.host else lease.owner
    hop = ", unattended" if lease.kind == "hop" else ""
    return f"{lease.line} ({who}{hop}), active {show_duration(clock.elapsed(lease.pulse, now))} ago"


def as_json(lease: Lease) -> Json:
    return {"line": lease.line, "owner": lease.owner, "tree": lease.tree, "kind": lease.kind, "host": lease.host}
