"""Counts one transcript's steps into a `Scan`, and notes what went wrong on the way."""

from __future__ import annotations

import zlib

from continuity.audit import wording
from continuity.audit.clock import seconds
from continuity.audit.replay import Replay, Use
from continuity.audit.scan import Finding, Requests, Scan
from continuity.hosts import history
from continuity.hosts.values import SIGNATURE, Result
from continuity.record import Json
from continuity.rules import anchor, breakers
from continuity.rules.text import counted, one_line, some

_MOST_OF_A_KIND = 100
_MOST_UNDER_WAY = 256
_LARGEST = 1 << 53  # a count beyond this is damage
# Hosts stamp a reply with the time at which it began, and may write it after later records.
_CLOCK_SLACK = 60


class Tally:
    """Implements `history.Steps`."""

    def __init__(self, host: str) -> None:
        self.scan = Scan(host=host)
        self.replay = Replay(history.load(host).call, self.tripped)
        self.row: int | None = None
        self.stamp: history.Stamp = None
        self.cwd = ""
        self.requests: dict[int, int] = {}  # key -> index
        self.delegations: dict[int, int] = {}
        self.agents: set[str] = set()
        self.seen: set[int] = set()
        self.under_way: dict[str, Use] = {}
        self.found: dict[str, int] = {}
        self.first_failures: dict[str, Use] = {}
        self.refused: dict[int, tuple[Finding, int]] = {}
        self.unanswered: Use | None = None
        self.pinned = False  # since the latest request
        self.unpinned: Finding | None = None  # a compaction that waits for its goal
        self.latest: float | None = None
        self.jump: Finding | None = None  # the first step back in time
        self.jumps = 0

    def session(self, session_id: str, cwd: str = "", parent: str = "") -> None:
        scan = self.scan
        scan.id, scan.parent, scan.cwd, self.cwd = session_id or scan.id, parent, scan.cwd or cwd, cwd

    def prompt(self, prompt_id: str, text: str) -> None:
        if not self.is_new("prompt", prompt_id):
            return
        self.tick()
        self.forget()
        self.scan.prompts += 1
        if self.scan.parent:
            return
        self.bind(wording.bound_line(text))
        if self.scan.prompts == 1 and (lacks := wording.improvised(text)):
            self.note(self.finding("improvised_prompt", lacks))

    def context(self, text: str) -> None:
        if SIGNATURE not in text:
            return
        line = wording.delivered_line(text)
        if line is not None:
            self.bind(line)
            self.saw_state("hook", len(self.scan.call_rows), self.row)
        if line is not None or anchor.PIN_MARK in text:
            self.pinned, self.unpinned = True, None

    def interruption(self) -> None:
        self.unanswered = None

    def compaction(self, compaction_id: str) -> None:
        if not self.is_new("compaction", compaction_id):
            return
        self.forget()
        self.close_compaction()
        self.scan.compactions.append(len(self.requests))
        # Where a host gives no sign of a compaction, the goal is pinned just ahead of it.
        if not (self.pinned or self.scan.parent):
            self.unpinned = self.finding("unpinned_compaction", "no goal was pinned after this compaction")

    def request(self, request_id: str, size: int, sent: int, written: int) -> None:
        if _put(self.scan.requests, self.requests, self.key(request_id), size, sent, written):
            self.pinned = False
            self.scan.requests.times.append(self.tick())

    def delegated(self, agent: str, request_id: str, sent: int, written: int) -> None:
        self.agents.add(agent)
        _put(self.scan.delegated, self.delegations, self.key(request_id), 0, sent, written)

    def credit(self, charge_id: str, amount: float) -> None:
        self.scan.credits[self.key(charge_id)] = amount if abs(amount) < _LARGEST else 0

    def reply(self, reply_id: str, text: str) -> None:
        if not text or not self.is_new(text, reply_id):
            return
        self.scan.replied, self.unanswered = True, None
        if phrase := wording.repeated_phrase(text):
            self.note(self.finding("repeated_phrase", f'a reply says "{phrase}" over and over'))

    def call(self, call_id: str, tool: str, arguments: Json, written_as: str = "") -> None:
        if not self.is_new("call", call_id):
            return
        scan, name = self.scan, (written_as or tool)[:200]
        scan.call_rows.append(self.row)
        # Some providers number calls from 1 in every session; a copy also follows the same request.
        scan.call_keys.append(self.key(call_id) ^ (scan.requests.keys[-1] if scan.requests.keys else self.key(scan.id)))
        scan.tools[name] = scan.tools.get(name, 0) + 1
        use = Use(call_id, tool, name, arguments, self.cwd, self.stamp, self.row, len(scan.call_rows))
        self.under_way[call_id], self.unanswered = use, None
        if len(self.under_way) > _MOST_UNDER_WAY:
            del self.under_way[next(iter(self.under_way))]
        self.replay.before(use)

    def result(self, call_id: str, result: Result, failed: bool) -> None:
        use = self.under_way.pop(call_id, None)
        if use is None:
            return
        self.unanswered = use
        if failed:
            self.failure(use, result)
        elif self.scan.state_from is None and result.ran and self.asks_for_state(use):
            self.saw_state("call", use.number - 1, use.row)
        self.replay.after(use, result, not self.under_way)

    def skip(self, why: str) -> None:
        self.scan.skipped[why] = self.scan.skipped.get(why, 0) + 1

    def settle(self) -> None:
        """Lets go of the calls and results that wait to be replayed."""
        self.replay.play()

    def finish(self) -> Scan:
        scan = self.scan
        self.tick()
        self.close_compaction()
        if self.jump:
            self.jump.detail += f", and {counted(self.jumps - 1, 'more time')} later" if self.jumps > 1 else ""
            self.note(self.jump)
        for name, use in self.first_failures.items():
            detail = f"{one_line(name, 60)} failed in {scan.failures[name]} of {counted(scan.tools[name], 'call')}"
            self.note(Finding("failures", detail, use.row, use.number))
        if use_ := self.unanswered:
            detail = f"it ends on the result of {breakers.label(self.replay.call(use_))}, with no reply"
            self.note(Finding("unanswered_result", detail, use_.row, use_.number))
        scan.findings.sort(key=lambda finding: (finding.row or 0, finding.call))
        for kind, number in self.found.items():
            if number > _MOST_OF_A_KIND:
                scan.findings.append(self.finding(kind, f"{number - _MOST_OF_A_KIND:,} more of this kind"))
        scan.agents, scan.replied = len(self.agents), scan.replied or bool(scan.call_rows)
        return scan

    def is_new(self, kind: str, step_id: str) -> bool:
        key = hash((kind, step_id))
        if step_id and key in self.seen:
            return False
        self.seen.add(key)
        return True

    def key(self, step_id: str) -> int:
        """The same number in every run. A step without an id is like no other."""
        data = (step_id or f"{self.scan.id} {self.row} {self.stamp} {len(self.requests)}").encode()
        return zlib.crc32(data) << 32 | zlib.crc32(data[::-1])

    def forget(self) -> None:
        self.replay.forget()
        self.unanswered, self.refused = None, {}

    def bind(self, line: str) -> None:
        if line and self.scan.lines[-1:] != [line := line[:200]]:
            self.scan.lines = [*(other for other in self.scan.lines[-20:] if other != line), line]

    def tick(self) -> float:
        now, scan = seconds(self.stamp), self.scan
        if now is None:
            return self.latest or 0
        if self.latest is None:
            scan.started = scan.ended = now
        elif now < self.latest - _CLOCK_SLACK:
            self.went_back(self.latest - now)
        elif now > (scan.ended or 0):
            scan.ended = now
        self.latest = now
        return now

    def went_back(self, amount: float) -> None:
        if self.jump is None:
            self.jump = self.finding("time_backwards", f"the clock goes back by {amount:,.0f} s")
        self.jumps += 1

    def asks_for_state(self, use: Use) -> bool:
        command = use.arguments.get("command")
        return isinstance(command, str) and "continuity" in command and wording.shows_state(self.replay.call(use))

    def saw_state(self, source: str, calls: int, row: int | None) -> None:
        if self.scan.state_from is None:
            self.scan.state_from, self.scan.calls_before_state, self.scan.state_row = source, calls, row

    def failure(self, use: Use, result: Result) -> None:
        """A call that was denied did not fail, nor did a `grep` that found nothing."""
        if result.ran and not (result.empty and self.replay.call(use).kind == "search"):
            self.scan.failures[use.name] = self.scan.failures.get(use.name, 0) + 1
            self.first_failures.setdefault(use.name, use)

    def close_compaction(self) -> None:
        if self.unpinned and len(self.requests) > self.scan.compactions[-1]:
            self.note(self.unpinned)
        self.unpinned = None

    def tripped(self, found: breakers.Finding, use: Use) -> None:
        if found.kind == "refusal":
            self.scan.would_refuse += 1
            self.refusal(found, use)
        elif found.kind == "repeat":
            detail = f"{found.labels[0]} ran {found.count} times with nothing changed in between"
            self.note(Finding("repeated_call", detail, use.row, use.number))
        else:
            detail = f"{found.count} searches in a row found nothing: {some(found.labels)}"
            self.note(Finding(found.kind, detail, use.row, use.number))

    def refusal(self, found: breakers.Finding, use: Use) -> None:
        """One finding for all the refusals of one call."""
        if use.key not in self.refused:
            self.refused[use.key] = Finding("would_refuse", "", use.row, use.number), 0
            self.note(self.refused[use.key][0])
        finding, more = self.refused[use.key]
        finding.detail = (
            f"{found.labels[0]} was asked for {counted(more + 1, 'more time')} after {found.count} equal results"
        )
        self.refused[use.key] = finding, more + 1

    def finding(self, kind: str, detail: str) -> Finding:
        return Finding(kind, detail, self.row, len(self.scan.call_rows))

    def note(self, finding: Finding) -> None:
        self.found[finding.kind] = self.found.get(finding.kind, 0) + 1
        if self.found[finding.kind] <= _MOST_OF_A_KIND:
            self.scan.findings.append(finding)


def _put(table: Requests, indexes: dict[int, int], key: int, size: int, sent: int, written: int) -> bool:
    """Whether the request is a new one."""
    if not (size < _LARGEST and 0 <= sent < _LARGEST and 0 <= written < _LARGEST):
        size = sent = written = 0
    index = indexes.get(key)
    if index is None:
        indexes[key] = len(indexes)
        table.keys.append(key)
        table.sizes.append(size)
        table.sent.append(sent)
        table.written.append(written)
    elif sent or written:
        table.sizes[index], table.sent[index], table.written[index] = size, sent, written
    return index is None
