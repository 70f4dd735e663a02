"""The lock for people and scripts."""

from __future__ import annotations

import getpass
import os
import random
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.errors import EXIT_BUSY, Refused
from continuity.ops.automations.launchers.common import HEARTBEAT
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import caller
from continuity.store.rows import Lease
from continuity.system import clock, foreground, process, programs
from continuity.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.store.rows import LeaseKind

_PASSED_ON = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def _user() -> str:
    with suppress(ImportError, KeyError, OSError):
        return getpass.getuser()
    return "user"


def _lease(project: Project, line: str, owner: str, kind: LeaseKind) -> tuple[Lease, tuple[str, ...]]:
    """Also the ids that the caller acts as: an agent must not be locked out by its own lease, nor lock itself out."""
    lease = Lease(
        tree=project.store.tree,
        line=line,
        owner=owner,
        kind=kind,
        session="",
        idle=max(project.config.lock_idle, 3 * HEARTBEAT),
        pulse=clock.moment(),
    )
    session = caller.session(project)
    if session:
        lease.session = session.id
    return lease, leases.holders(lease.session)


def _take(project: Project, lease: Lease, own: tuple[str, ...], wait: float, lasting: float | None = None) -> None:
    deadline = time.monotonic() + wait
    while True:
        lease.pulse = clock.moment()
        if lasting is not None:
            lease.expires = time.time() + lasting
        holder = leases.take(project, lease, own)
        if holder is None:
            return
        time_left = deadline - time.monotonic()
        if time_left <= 0:
            advice = "Wait for it (`lock` commands take --wait 10m), or end it with `continuity lock release --force`."
            raise Refused("lock_busy", f"The lock is held by {leases.describe(holder)}. {advice}", EXIT_BUSY)
        time.sleep(min(random.uniform(0.05, 0.25), time_left))


def acquire(project: Project, line: str, owner: str | None, lasting: float, wait: float) -> Lease:
    """Only an owner who gives a name can renew: two scripts of one user are still two writers."""
    lease, own = _lease(project, line, owner or _user(), "manual")
    _take(project, lease, (*own, owner or ""), wait, lasting)
    return lease


def release(project: Project, owner: str | None, force: bool) -> list[Lease]:
    with project.db.transaction():
        held = leases.live(project)
        here = [lease for lease in held if lease.tree == project.store.tree]
        if force:
            chosen = here + [lease for lease in held if not os.path.isdir(lease.tree)]
        elif owner:
            chosen = [lease for lease in held if lease.owner == owner]
        else:
            chosen = [lease for lease in here if lease.owner == _user()]
        # Under `lock run`, `acquire` took nothing, so there is nothing to give back.
        if here and not chosen and here[0].owner != os.environ.get(leases.OWNER_VARIABLE):
            raise _not_owner(here[0])
        for lease in chosen:
            project.db.leases.drop(lease.tree)
    return chosen


def _not_owner(lease: Lease) -> Refused:
    option = "--force"
    if lease.kind == "manual":
        option = f"--owner {quote(lease.owner)}"
    advice = f"To end that, run `continuity lock release {option}`."
    return Refused("not_owner", f"The lock is held by {leases.describe(lease)}. {advice}")


def run(project: Project, line: str, command: tuple[str, ...], wait: float) -> int:
    """Returns the command's exit status, or minus the signal that ended it."""
    with holding(project, line, wait) as lease:
        held = project.db.leases.get(lease.tree) or lease  # the caller's own, if it had one
        child = _start(command, held.owner)
        while True:
            with suppress(sqlite3.OperationalError):
                if not project.db.is_gone():
                    leases.keep_alive(project, lease.owner, process.identify(child.pid))
            with suppress(subprocess.TimeoutExpired):
                return child.wait(HEARTBEAT)


@contextmanager
def holding(project: Project, line: str, wait: float = 0) -> Iterator[Lease]:
    """The lock, for as long as this process needs it."""
    owner = f"run-{os.getpid()}-{os.urandom(2).hex()}"
    lease, own = _lease(project, line, owner, "run")
    lease.keeper = process.identify(os.getpid())
    lease.process = lease.keeper
    _take(project, lease, own, wait)
    project.db.pin(project.store)
    try:
        yield lease
    finally:
        with suppress(sqlite3.OperationalError):  # it lapses with this process anyway, and the result matters
            if not project.db.is_gone():
                _hand_back(project, lease)


def _hand_back(project: Project, lease: Lease) -> None:
    """To the session that ran the command, if that is still in the middle of its work."""
    with project.db.transaction():
        leases.give_up(project, lease.owner)
        session = project.db.sessions.get(lease.session)
        if session and session.line == lease.line and session.wrote_this_turn:
            sessions_own = leases.of_session(project, session, lease.tree)
            leases.take(project, sessions_own, leases.holders(session.id))


def _start(command: tuple[str, ...], owner: str) -> subprocess.Popen[bytes]:
    """Signals are caught first: one that ended us just after the start would leave the command without its lock."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        if child is None:
            early.append(number)
        elif not foreground.got_signal_too(number):  # a second Ctrl+C often means "stop without cleaning up"
            child.send_signal(number)

    for name in _PASSED_ON:
        if not hasattr(signal, name):
            continue
        number = getattr(signal, name)
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`, which is meant for the command too
            signal.signal(number, pass_on)
    try:
        child = programs.start(command, os.environ | {leases.OWNER_VARIABLE: owner})
    except OSError as error:
        code = 126  # as a shell would
        if isinstance(error, FileNotFoundError):
            code = 127
        raise Refused("cannot_run", f"{command[0]}: {error.strerror}. Check the command after `--`.", code) from None
    for number in early:
        child.send_signal(number)
    return child
