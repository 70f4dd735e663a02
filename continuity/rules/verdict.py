"""How an automation ends, and what follows. `state`, the runner and `auto resume` all ask here."""

from __future__ import annotations

from continuity.structs import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from continuity.store.rows import Status

    Sequel = Literal["", "successor", "retry"]
    Resumption = Literal["", "conclude", "restart"]

NOT_SCHEDULED = "the model did not call the scheduler"


class Facts(Struct):
    status: Status  # as stored: pending, delegated or running
    abandoned: bool = False  # nothing is left to see it through, as after a restart
    needs_scheduling: bool = False  # the model has to call the host's scheduler for it
    sealed: bool = False
    has_successor: bool = False
    taken_over: bool = False  # a person has typed into the hop
    goes_on: bool = False  # the chain wants another hop after this one
    may_retry: bool = False  # a usage limit or an overload stopped it, and retries remain


class Verdict(Struct):
    status: Status
    reason: str
    sequel: Sequel = ""


def judge(facts: Facts) -> Verdict:
    """Hosts' exit codes lie, so the verdict rests on what was sealed."""
    if facts.status != "running":
        return _never_started(facts)
    if facts.sealed and (facts.has_successor or facts.taken_over):
        return Verdict(status="finished", reason="it sealed a handoff")
    if facts.taken_over:
        return Verdict(status="cancelled", reason="its user took the session over")
    if facts.abandoned:  # whatever it sealed: its runner still owed it a verdict, and perhaps a successor
        return Verdict(status="missed", reason="its runner died while it ran")
    if facts.sealed:
        verdict = Verdict(status="finished", reason="it sealed a handoff")
        if facts.goes_on:
            verdict.sequel = "successor"
        return verdict
    verdict = Verdict(status="failed", reason="it ended without a handoff")
    if facts.may_retry:
        verdict.sequel = "retry"
    return verdict


def _never_started(facts: Facts) -> Verdict:
    if facts.status == "delegated":
        return Verdict(status="missed", reason="the host's scheduler did not start it within a day")
    if facts.needs_scheduling:
        return Verdict(status="manual", reason=NOT_SCHEDULED)
    return Verdict(status="missed", reason="its runner died before it started")


def resumption(status: Status, *, sealed: bool) -> Resumption:
    """What `auto resume` does with it. A hop that has handed off is not run again: a new runner concludes it."""
    if status == "missed" and sealed:
        return "conclude"
    if status in ("missed", "failed"):
        return "restart"
    return ""
