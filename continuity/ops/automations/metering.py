"""Following a hop's output, for what it is doing and what it has used."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.hosts.progress import Progress
from continuity.hosts.transcript import records_in
from continuity.ops.automations import lifecycle, runs
from continuity.ops.project import Project
from continuity.rules import secrets
from continuity.store import logs
from continuity.store.rows import Automation
from continuity.text import one_line

_ACTIVITY_COLUMNS = 200
_LONGEST_LINE = 16 << 20


class Meter:
    def __init__(self, project: Project, hop: Automation) -> None:
        self._project = project
        self._host = hosts.load(hop.host)
        self._log = project.store.log_path(hop.id)
        self._position = 0
        self._progress = Progress()

    def read(self) -> None:
        """Takes in the log's new lines, then keeps the log from growing."""
        if not os.path.exists(self._log):
            return
        with open(self._log, "rb") as file:
            file.seek(self._position)
            for line in iter(lambda: file.readline(_LONGEST_LINE), b""):
                for record in records_in(line):
                    self._host.progress(record, self._progress)
                if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                    break
                self._position = file.tell()
        if logs.bound(self._log):
            self._position = 0

    def store(self, hop: Automation) -> None:
        """A figure never falls: a runner that replaces a dead one may see only the log's end."""
        project = self._project
        progress = self._progress
        session = project.db.sessions.get(hop.session)
        if session and session.transcript:
            self._host.transcript_progress(session.transcript, progress)
        activity = one_line(secrets.mask(progress.activity), _ACTIVITY_COLUMNS)
        figures = (progress.tokens, progress.cost_usd, progress.credits)
        if (activity, *figures) == (hop.activity, hop.tokens, hop.cost_usd, hop.credits):
            return
        with lifecycle.changing(project, hop) as current, runs.changing(project, hop) as run:
            current.activity = activity
            if progress.tokens is not None and progress.tokens >= (current.tokens or 0):
                run.tokens += progress.tokens - (current.tokens or 0)
                current.tokens = progress.tokens
            if progress.cost_usd is not None and progress.cost_usd >= (current.cost_usd or 0):
                run.cost_usd += progress.cost_usd - (current.cost_usd or 0)
                current.cost_usd = progress.cost_usd
            if progress.credits is not None and progress.credits >= (current.credits or 0):
                current.credits = progress.credits
