"""The breakers, replayed on a transcript.

The detector costs more for a call than reading the call does, and most calls cannot trip it. So calls wait in a
queue, which is played only once a cheap count shows that something could be found, and dropped when all is forgotten.
"""

from __future__ import annotations

from collections.abc import Callable

import msgspec

from continuity.audit.clock import seconds
from continuity.hosts.history import Stamp
from continuity.hosts.values import Call, Result
from continuity.record import Json
from continuity.rules import breakers

_encode = msgspec.json.Encoder(order="sorted").encode


class Use(msgspec.Struct, gc=False):
    """A call as the transcript has it."""

    id: str
    tool: str
    name: str
    arguments: Json
    cwd: str
    stamp: Stamp
    row: int | None
    number: int
    key: int = 0
    call: Call | None = None


class Replay:
    def __init__(
        self, make_call: Callable[[str, Json, str, str], Call], report: Callable[[breakers.Finding, Use], None]
    ) -> None:
        self.make_call, self.report = make_call, report
        self.watch = breakers.new_watch()
        self.queue: list[tuple[Use, Result | None]] = []
        self.edits: dict[str, bool] = {}
        # Since the last edit:
        self.counts: dict[int, int] = {}
        self.empty = 0

    def forget(self) -> None:
        breakers.forget(self.watch)
        self.queue, self.counts, self.empty = [], {}, 0

    def before(self, use: Use) -> None:
        self.queue.append((use, None))
        use.key = hash((use.tool, _encode(breakers.essence(use.arguments))))
        self.counts[use.key] = count = self.counts.get(use.key, 0) + 1
        if count >= breakers.REMARK_AT:
            self.play()

    def after(self, use: Use, result: Result, alone: bool) -> None:
        """`alone`: no other call is under way."""
        self.queue.append((use, result))
        self.empty += result.empty
        count = self.counts.get(use.key, 0)
        if count >= breakers.REMARK_AT or self.empty >= breakers.EMPTY_SEARCHES:
            self.play()
        elif alone and self.is_edit(use.tool) and result.ran and not result.failed:
            self.counts, self.empty = {use.key: count}, 0

    def is_edit(self, tool: str) -> bool:
        if tool not in self.edits:
            self.edits[tool] = self.make_call(tool, {}, "", "").kind == "edit"
        return self.edits[tool]

    def call(self, use: Use) -> Call:
        if use.call is None:
            use.call = self.make_call(use.tool, use.arguments, use.id, use.cwd)
        return use.call

    def play(self) -> None:
        for use, result in self.queue:
            call, now = self.call(use), seconds(use.stamp) or 0
            if result is not None:
                for finding in breakers.after(self.watch, call, result, now):
                    self.report(finding, use)
            elif refusal := breakers.before(self.watch, call, now):
                self.report(refusal, use)
        self.queue = []
