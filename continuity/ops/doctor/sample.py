"""Firing a hook as its host would, at a scratch store, so that nothing real is touched."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from continuity.ops.automations import processes
from continuity.ops.install import shells
from continuity.ops.install.wiring import Wiring
from continuity.store import database, enrolment, faults
from continuity.store.paths import Store
from continuity.structs import Json
from continuity.system import process, process_tree

_PATIENCE = 20


class Bench:
    def __init__(self, folder: str, wiring: Wiring) -> None:
        self.wiring, self.store = wiring, Store(os.path.join(folder, "project"))
        os.makedirs(self.store.dir)
        scratch = {"XDG_CONFIG_HOME": folder, "XDG_CACHE_HOME": os.path.join(folder, "cache"), "CONTINUITY_OFF": "0"}
        self.environment = processes.clean_environment() | scratch
        with _config_home(folder):
            enrolment.choose(self.store.root)
        database.connect(self.store, _PATIENCE).connection.close()  # or the first event would be timed making it

    def fire(self, event: str, command: str) -> tuple[int, str]:
        """Milliseconds, and what went wrong."""
        session, start = os.urandom(8).hex(), time.monotonic()
        try:
            code, output = self._run(command, json.dumps(self._payload(session, event)).encode())
        except OSError as error:
            return 0, f"its shell did not start ({error})"
        except subprocess.TimeoutExpired:
            return _PATIENCE * 1000, f"it did not end within {_PATIENCE} s"
        milliseconds = round((time.monotonic() - start) * 1000)
        if code:
            return milliseconds, f"it exited with status {code}"
        if output.strip() and not _is_one_object(output):
            return milliseconds, f"its shell printed {output.strip()[:80]!r}, which is not one JSON object"
        return milliseconds, self._logged() or ("" if self._recorded(session, event) else "it recorded no session")

    def _run(self, command: str, payload: bytes) -> tuple[int, str]:
        pipe, arguments = subprocess.PIPE, shells.invocation(self.wiring, command)
        with subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=self.store.root, env=self.environment
        ) as shell:
            try:
                output = shell.communicate(payload, timeout=_PATIENCE)[0]
            except subprocess.TimeoutExpired:
                process_tree.end(list(filter(None, [process.identify(shell.pid)])), patience=0.2)
                raise
        return shell.returncode, output.decode("utf-8", "replace")

    def _payload(self, session: str, event: str) -> Json:
        """Every field that any host's event needs."""
        call = {"tool_name": "sample", "tool_input": {"event": event}, "tool_use_id": "sample", "tool_response": "ok"}
        common = {"session_id": session, "hook_event_name": event, "cwd": self.store.root}
        return {**common, **call, "tool_calls": [call], "source": "startup", "trigger": "auto", "prompt": "Hello"}

    def _recorded(self, session: str, event: str) -> bool:
        db = database.connect(self.store, _PATIENCE)
        with closing(db):
            row = db.sessions.get(session)
        return row is not None and event in row.fired

    def _logged(self) -> str:
        if not os.path.exists(log := faults.path(self.store)):
            return ""
        with open(log, encoding="utf-8", errors="replace") as file:
            heading = file.readline()
        os.unlink(log)
        return f"it failed ({heading.partition(': ')[2].strip()})"


@contextmanager
def bench(wiring: Wiring) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="continuity-doctor-", ignore_cleanup_errors=True) as folder:
        yield Bench(os.path.realpath(folder), wiring)


@contextmanager
def _config_home(folder: str) -> Iterator[None]:
    before = os.environ.get("XDG_CONFIG_HOME")
    os.environ["XDG_CONFIG_HOME"] = folder
    try:
        yield
    finally:
        del os.environ["XDG_CONFIG_HOME"]
        os.environ.update({} if before is None else {"XDG_CONFIG_HOME": before})


def _is_one_object(output: str) -> bool:
    try:
        return isinstance(json.loads(output), dict)
    except ValueError:
        return False
