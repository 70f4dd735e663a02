"""The lock: leases that outlive the short processes which take them."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.ops.project import Project
from continuity.rules import lease as rules
from continuity.store.rows import Lease, short_id
from continuity.store.session import Session
from continuity.structs import Json
from continuity.system import clock, process

# `lock run` passes its owner down, so that an agent started under it is not locked out by it.
OWNER_VARIABLE = "CONTINUITY_LEASE"
# A hop's runner passes its id down, so that an agent which the hop starts works under the hop's lease.
AUTOMATION_VARIABLE = "CONTINUITY_AUTOMATION"
_OF_SESSIONS = ("session", "hop")


def is_live(lease: Lease) -> bool:
    alive = process.is_alive(lease.keeper) or process.is_alive(lease.process)
    interrupted = 0.0
    if lease.transcript:  # Esc fires no hook on some hosts; the transcript is the only sign
        interrupted = hosts.load(lease.host).interrupted_at(lease.transcript)
    return not rules.has_lapsed(lease, clock.moment(), alive, interrupted)


def live(project: Project) -> list[Lease]:
    return list(filter(is_live, project.db.leases.all()))


def holders(session: str) -> tuple[str, ...]:
    return (session, os.environ.get(OWNER_VARIABLE, ""))


def writers(session: str) -> tuple[str, ...]:
    """The ids as which a session may write a tree. A hop's bundle stays the hop's alone."""
    return (*holders(session), os.environ.get(AUTOMATION_VARIABLE, ""))


def rival(project: Project, tree: str, line: str, own: tuple[str, ...] = ()) -> Lease | None:
    """Someone else's live lease on this tree or this line."""
    for lease in project.db.leases.all():
        if rules.competes(lease, tree, line) and not rules.is_own(lease, own, line) and is_live(lease):
            return lease
    return None


def enforced_against(project: Project, session: Session, tree: str, line: str) -> Lease | None:
    """The lease for which a session's write is refused."""
    if not project.config.lock_enforce:
        return None
    if tree:
        return rival(project, tree, line, writers(session.id))
    return rival(project, tree, line, holders(session.id))


def take(project: Project, wanted: Lease, own: tuple[str, ...] = ()) -> Lease | None:
    """Returns the lease that is in the way, or None once the caller holds one."""
    with project.db.transaction():
        holder = rival(project, wanted.tree, wanted.line, own)
        if holder:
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
    if wanted.kind in _OF_SESSIONS or held.kind == "run":
        return True
    return held.kind == "manual" and wanted.kind == "run"


def of_session(project: Project, session: Session, tree: str) -> Lease:
    lease = Lease(
        tree=tree,
        line=session.line,
        owner=session.id,
        kind="session",
        host=session.host,
        session=session.id,
        automation=session.automation,
        idle=project.config.lock_idle,
        pulse=session.pulse,
        busy=bool(session.running),
        process=session.process,
        transcript=session.transcript,
    )
    if session.is_unattended_hop:
        lease.kind = "hop"
    return lease


def _held_by(project: Project, session: Session) -> list[Lease]:
    return [lease for lease in project.db.leases.all() if lease.session == session.id and lease.kind in _OF_SESSIONS]


def take_for(project: Project, session: Session, tree: str) -> None:
    """One that it still has needs only the renewal that every hook gives it."""
    if not any(lease.tree == tree and lease.line == session.line for lease in _held_by(project, session)):
        take(project, of_session(project, session, tree), writers(session.id))


def _kept_by(project: Project, holder: str) -> list[Lease]:
    return [lease for lease in project.db.leases.all() if holder in (lease.owner, lease.automation)]


def renew(project: Project, session: Session) -> None:
    for lease in _held_by(project, session):
        lease.pulse = session.pulse
        lease.busy = bool(session.running)
        lease.transcript = session.transcript
        lease.process = session.process or lease.process
        if session.attended:
            lease.kind = "session"
        project.db.leases.put(lease)


def release(project: Project, session: Session) -> None:
    """A hop's lease outlasts its turn: its runner gives it up once it has concluded the hop."""
    if session.is_unattended_hop:
        return
    for lease in _held_by(project, session):
        project.db.leases.drop(lease.tree)


def pass_to(project: Project, automation: str, session: Session) -> None:
    for lease in _kept_by(project, automation):
        lease.owner = session.id
        lease.session = session.id
        project.db.leases.put(lease)


def keep_alive(project: Project, holder: str, process: Json | None = None) -> None:
    """A sign of life from the runner or `lock run`, perhaps with the process that it has started."""
    with project.db.transaction():
        for lease in _kept_by(project, holder):
            lease.pulse = clock.moment()
            lease.process = process or lease.process
            project.db.leases.put(lease)


def give_up(project: Project, holder: str) -> None:
    with project.db.transaction():
        for lease in _kept_by(project, holder):
            project.db.leases.drop(lease.tree)


def describe(lease: Lease) -> str:
    from continuity.durations import show_duration

    now = clock.moment()
    if lease.expires is not None:
        return f"{lease.line} ({lease.owner}), {show_duration(lease.expires - now['wall'])} left"
    who = lease.owner
    if lease.host:
        who = f"{lease.host} {short_id(lease.owner)}"
    if lease.kind == "hop":
        who += ", unattended"
    return f"{lease.line} ({who}), active {show_duration(clock.elapsed(lease.pulse, now))} ago"


def as_json(lease: Lease) -> Json:
    return {"line": lease.line, "owner": lease.owner, "tree": lease.tree, "kind": lease.kind, "host": lease.host}
