"""The lock for people and scripts."""

from __future__ import annotations

import getpass
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress

from continuity.errors import EXIT_BUSY, Refused
from continuity.ops.automations.status import HEARTBEAT
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import binding
from continuity.store.rows import Lease
from continuity.system import clock, process
from continuity.text import quote

_PASSED_ON = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def _user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "user"


def _lease(project: Project, line: str, owner: str, kind: str) -> tuple[Lease, tuple[str, ...]]:
    """Also the ids that the caller acts as: an agent must not be locked out by its own lease, nor lock itself out."""
    session = binding.caller(project)
    lease = Lease(
        tree=project.store.tree,
        line=line,
        owner=owner,
        kind=kind,
        session=session.id if session else "",
        idle=max(project.config.lock_idle, 3 * HEARTBEAT),
        pulse=clock.moment(),
    )
    return lease, leases.holders(lease.session)


def _take(project: Project, lease: Lease, own: tuple[str, ...], wait: float, lasting: float | None = None) -> None:
    deadline = time.monotonic() + wait
    while True:
        lease.pulse, lease.expires = clock.moment(), None if lasting is None else time.time() + lasting
        if (holder := leases.take(project, lease, own)) is None:
            return
        if time.monotonic() >= deadline:
            advice = "Wait for it with --wait 10m, or end it with `continuity lock release --force`."
            raise Refused("lock_busy", f"The lock is held by {leases.describe(holder)}. {advice}", EXIT_BUSY)
        time.sleep(min(random.uniform(0.05, 0.25), max(0, deadline - time.monotonic())))


def acquire(project: Project, line: str, owner: str | None, lasting: float, wait: float) -> Lease:
    """Only an owner who gives a name can renew: two scripts of one user are still two writers."""
    lease, own = _lease(project, line, owner or _user(), "manual")
    _take(project, lease, (*own, owner or ""), wait, lasting)
    return lease


def release(project: Project, owner: str | None, force: bool) -> list[Lease]:
    with project.db.transaction():
        held = leases.live(project)
        here = [lease for lease in held if lease.tree == project.store.tree]
        mine = [lease for lease in (held if owner else here) if lease.owner == (owner or _user())]
        chosen = here if force else mine
        # Under `lock run`, `acquire` took nothing, so there is nothing to give back.
        if here and not chosen and here[0].owner != os.environ.get(leases.OWNER_VARIABLE):
            how = f"--owner {quote(here[0].owner)}" if here[0].kind == "manual" else "--force"
            message = (
                f"The lock is held by {leases.describe(here[0])}. To end that, run `continuity lock release {how}`."
            )
            raise Refused("not_owner", message)
        for lease in chosen:
            project.db.leases.drop(lease.tree)
    return chosen


def run(project: Project, line: str, command: tuple[str, ...], wait: float) -> int:
    """Returns the command's exit status, or minus the signal that ended it."""
    lease, own = _lease(project, line, f"run-{os.getpid()}-{os.urandom(2).hex()}", "run")
    lease.process = lease.keeper = process.identify(os.getpid())
    _take(project, lease, own, wait)
    held = project.db.leases.get(lease.tree) or lease  # the caller's own, if it had one
    project.db.pin(project.store)
    try:
        child = _start(command, held.owner)
        while True:
            with suppress(sqlite3.OperationalError):
                if not project.db.is_gone():
                    leases.amend(project, lease.owner, process=process.identify(child.pid) or lease.process)
            with suppress(subprocess.TimeoutExpired):
                return child.wait(HEARTBEAT)
    finally:
        with suppress(sqlite3.OperationalError):  # it lapses with this process anyway, and the exit status matters
            if not project.db.is_gone():
                _hand_back(project, lease)


def _hand_back(project: Project, lease: Lease) -> None:
    """To the session that ran the command, if that is still in the middle of its work."""
    with project.db.transaction():
        leases.give_up(project, lease.owner)
        session = project.db.sessions.get(lease.session)
        if session and session.line == lease.line and session.wrote_this_turn:
            leases.take(project, leases.of_session(project, session, lease.tree), leases.holders(session.id))


def _start(command: tuple[str, ...], owner: str) -> subprocess.Popen[bytes]:
    """Signals are caught first: one that ended us just after the start would leave the command without its lock."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        if child is None:
            early.append(number)
        elif not (signal.Signals(number).name in ("SIGINT", "SIGQUIT") and _has_terminal()):
            child.send_signal(number)

    for number in (getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`, which is meant for the command too
            signal.signal(number, pass_on)
    try:
        child = subprocess.Popen(command, env=os.environ | {leases.OWNER_VARIABLE: owner})
    except OSError as error:
        code = 127 if isinstance(error, FileNotFoundError) else 126
        raise Refused("cannot_run", f"{command[0]}: {error.strerror}. Check the command after `--`.", code) from None
    for number in early:
        child.send_signal(number)
    return child


def _has_terminal() -> bool:
    """Then Ctrl+C has reached the child already, and a second one often means "stop without cleaning up"."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
