"""What a store adds to an audit, where there is one."""

from __future__ import annotations

import sqlite3

from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store import names, paths
from continuity.store.config import Config
from continuity.store.session import Session
from continuity.structs import Struct


class Handoff(Struct):
    line: str
    number: int
    time: float


class Known:
    def __init__(self, cwd: str) -> None:
        self.sessions: dict[str, Session] = {}
        self.handoffs: dict[str, list[Handoff]] = {}  # by session
        self.warnings: list[str] = []
        store = paths.find(cwd)
        self.root = store.root if store else ""
        self.lines = names.listed(store) if store else []
        self.project = Project(store, cwd, patience=2).for_reading() if store else None
        self._redactor = Redactor(self.project) if self.project else None
        try:
            self._read_run_state()
        except (sqlite3.Error, Refused, OSError, ValueError, TypeError, AttributeError) as error:
            self.sessions, self.handoffs = {}, {}
            self.warnings.append(f"The run state was left out ({error}). Run `continuity doctor`.")

    def _read_run_state(self) -> None:
        if not self.project:
            return
        self.sessions = {session.id: session for session in self.project.db.sessions.all()}
        for version in self.project.db.versions.all():
            handoff = Handoff(line=version.line, number=version.number, time=version.time)
            self.handoffs.setdefault(version.session, []).append(handoff)

    def withheld(self, detail: str) -> str:
        if self._redactor is None:
            return detail
        return self._redactor.quotation(detail)

    def handoff_point(self, session_id: str) -> int:
        if not self.project:
            return Config.guard_handoff_at
        if session_id in self.sessions:
            from continuity.ops.sessions import context_size

            try:
                return context_size.handoff_point(self.project, self.sessions[session_id])
            except (sqlite3.Error, ValueError):
                pass
        return self.project.config.guard_handoff_at
