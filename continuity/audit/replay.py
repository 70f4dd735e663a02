"""The breakers, replayed on a transcript.

The detector costs more for a call than reading the call does, and few calls can trip it. So calls wait in a queue,
which is played only if the calls between two edits hold something to find, and is dropped when all is forgotten.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import msgspec

from continuity.audit.scan import Finding, seconds
from continuity.hosts.history import Stamp
from continuity.hosts.values import Call, Result, essence, target
from continuity.rules import breakers
from continuity.structs import Json
from continuity.text import counted, some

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
    call: Call | None = None


class Replay:
    def __init__(self, make_call: Callable[[str, Json, str, str], Call], note: Callable[[Finding], None]) -> None:
        self.make_call = make_call
        self.note = note
        self.watch = breakers.new_watch()
        self.queue: list[tuple[Use, Result | None]] = []
        self.edits: dict[str, bool] = {}  # by tool
        self.would_refuse = 0
        self.refused: dict[str, tuple[Finding, int]] = {}  # by label
        # Since the last edit, which starts every other call's count again:
        self.recent: list[Use] = []
        self.empty = 0
        self.last_edit: Json | None = None
        self.playing = False

    def before(self, use: Use) -> None:
        self.queue.append((use, None))
        self.recent.append(use)

    def after(self, use: Use, result: Result, alone: bool) -> None:
        """`alone`: no other call is under way."""
        self.queue.append((use, result))
        self.empty += result.empty
        if self.is_edit(use.tool) and result.ran and not result.failed:
            edit = essence(use.arguments)
            if alone and edit != self.last_edit:
                self.screen()
                self.recent = [use]
            self.last_edit = edit

    def forget(self) -> None:
        self.screen()
        breakers.forget(self.watch)
        self.queue = []
        self.refused = {}
        self.last_edit = None

    def settle(self) -> None:
        """Lets go of the calls and results that wait, and with them of the means to screen the next few."""
        self.play()
        self.recent = []
        self.playing = True

    def screen(self) -> None:
        if self.playing or self.empty >= breakers.EMPTY_SEARCHES or _repeats(self.recent):
            self.play()
        self.recent = []
        self.empty = 0
        self.playing = False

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
            call = self.call(use)
            now = seconds(use.stamp) or 0
            if result is None:
                refusal = breakers.before(self.watch, call, now)
                if refusal:
                    self.refusal(refusal, use)
                continue
            for found in breakers.after(self.watch, call, result, now):
                self.note(_finding(found, use))
        self.queue = []

    def refusal(self, found: breakers.Finding, use: Use) -> None:
        """One finding for all the refusals of one call."""
        label = found.labels[0]
        if label not in self.refused:
            self.refused[label] = Finding("would_refuse", "", use.row, use.number), 0
            self.note(self.refused[label][0])
        finding, times = self.refused[label]
        times += 1
        finding.detail = f"{label} was asked for {counted(times, 'more time')} after {found.count} equal results"
        self.refused[label] = finding, times
        self.would_refuse += 1


def _repeats(uses: list[Use]) -> bool:
    """Whether one call is among them often enough for a remark. The first two tests are only quicker."""
    spare = breakers.REMARK_AT - 1
    if len(uses) <= spare:
        return False
    targets = {target(use.arguments) for use in uses}
    if len(uses) - len(targets) < spare:
        return False
    calls = Counter([(use.tool, _encode(essence(use.arguments))) for use in uses])
    return max(calls.values()) > spare


def _finding(found: breakers.Finding, use: Use) -> Finding:
    if found.kind == "repeat":
        detail = f"{found.labels[0]} ran {found.count} times with nothing changed in between"
        return Finding("repeated_call", detail, use.row, use.number)
    detail = f"{found.count} searches in a row found nothing: {some(found.labels)}"
    return Finding(found.kind, detail, use.row, use.number)
