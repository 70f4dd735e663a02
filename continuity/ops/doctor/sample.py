"""Firing a hook as its host would, at a scratch store, so that nothing real is touched."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from continuity.hosts import setup
from continuity.ops.automations import processes
from continuity.ops.install import shells
from continuity.ops.install.layouts import Layout
from continuity.store import database, enrolment, faults
from continuity.store.paths import Store
from continuity.system import process, process_tree, programs, real_path

_PATIENCE = 20


class Bench:
    def __init__(self, folder: str, host: Layout) -> None:
        self.host = host
        self.store = Store(os.path.join(folder, "project"))
        os.makedirs(self.store.dir)
        self.environment = processes.clean_environment() | {
            "XDG_CONFIG_HOME": folder,
            "XDG_CACHE_HOME": os.path.join(folder, "cache"),
            "CONTINUITY_OFF": "0",
        }
        with _config_home(folder):
            enrolment.choose(self.store.root)
        database.connect(self.store, _PATIENCE).close()  # or the first event would be timed making it

    def fire(self, event: str, command: str) -> tuple[int, str]:
        """Milliseconds, and what went wrong."""
        session = os.urandom(8).hex()
        payload = setup.load(self.host.name).sample_payload(event, session, self.store.root)
        start = time.monotonic()
        try:
            code, output = self._run(command, json.dumps(payload).encode())
        except OSError as error:
            return 0, f"its shell did not start ({error})"
        except subprocess.TimeoutExpired:
            return _PATIENCE * 1000, f"it did not end within {_PATIENCE} s"
        milliseconds = round((time.monotonic() - start) * 1000)
        return milliseconds, self._error(code, output.strip(), session, event)

    def _error(self, code: int, output: str, session: str, event: str) -> str:
        if code:
            return f"it exited with status {code}"
        if output and not _is_one_object(output):
            return f"its shell printed {output[:80]!r}, which is not one JSON object"
        if os.path.exists(faults.path(self.store)):
            return f"it failed ({self._take_fault()})"
        if not self._recorded(session, event):
            return "it recorded no session"
        return ""

    def _run(self, command: str, payload: bytes) -> tuple[int, str]:
        with programs.start(
            shells.invocation(self.host, command),
            self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.store.root,
            **programs.APART,
        ) as shell:
            try:
                output, _ = shell.communicate(payload, timeout=_PATIENCE)
            except subprocess.TimeoutExpired:
                stuck = process.identify(shell.pid)
                if stuck:
                    process_tree.end([stuck], patience=0.2)
                raise
        return shell.returncode, output.decode("utf-8", "replace")

    def _recorded(self, session: str, event: str) -> bool:
        db = database.connect(self.store, _PATIENCE)
        with closing(db):
            row = db.sessions.get(session)
        return row is not None and event in row.fired

    def _take_fault(self) -> str:
        log = faults.path(self.store)
        with open(log, encoding="utf-8", errors="replace") as file:
            heading = file.readline()
        os.unlink(log)
        return heading.partition(": ")[2].strip()


@contextmanager
def bench(host: Layout) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="continuity-doctor-", ignore_cleanup_errors=True) as folder:
        yield Bench(real_path(folder), host)


@contextmanager
def _config_home(folder: str) -> Iterator[None]:
    before = os.environ.get("XDG_CONFIG_HOME")
    os.environ["XDG_CONFIG_HOME"] = folder
    try:
        yield
    finally:
        if before is None:
            del os.environ["XDG_CONFIG_HOME"]
        else:
            os.environ["XDG_CONFIG_HOME"] = before


def _is_one_object(output: str) -> bool:
    try:
        return isinstance(json.loads(output), dict)
    except ValueError:
        return False
