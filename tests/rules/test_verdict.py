import itertools

import pytest

from continuity.ops.automations.lifecycle import NEXT
from continuity.rules import verdict
from continuity.rules.verdict import Facts

CLOSED = "sealed closed_a_step"


def facts(status, flags, check=None):
    return Facts(status=status, check=check, **dict.fromkeys(flags.split(), True))


@pytest.mark.parametrize(
    ("flags", "check", "status", "sequel"),
    [
        (CLOSED, "passed", "finished", ""),
        (f"{CLOSED} goes_on", "passed", "finished", "successor"),
        (f"{CLOSED} goes_on has_successor", "passed", "finished", ""),
        (f"{CLOSED} goes_on", "unchecked", "finished", "successor"),
        (f"{CLOSED} left_no_step", "unchecked", "finished", ""),
        (f"{CLOSED} left_no_step", "passed", "finished", ""),
        (f"{CLOSED} goes_on", "failing", "finished", "successor"),
        (f"{CLOSED} left_no_step", "failing", "rejected", "repair"),
        (CLOSED, "broken", "rejected", "repair"),
        (f"{CLOSED} goes_on", "broken", "rejected", "repair"),
        (f"{CLOSED} has_successor", "broken", "rejected", ""),
        (f"{CLOSED} commit_refused", "passed", "rejected", "repair"),
        (f"{CLOSED} may_retry", "passed", "finished", ""),
        ("sealed goes_on", "broken", "finished", "successor"),
        ("sealed left_no_step", "failing", "finished", ""),
        ("", None, "failed", ""),
        ("goes_on", "passed", "failed", ""),
        ("may_retry", None, "failed", "retry"),
        ("abandoned may_retry", None, "missed", ""),
        (f"{CLOSED} abandoned goes_on", "passed", "missed", ""),
        (f"{CLOSED} abandoned", "broken", "missed", ""),
        ("taken_over may_retry", None, "cancelled", ""),
        ("taken_over abandoned", None, "cancelled", ""),
        (f"{CLOSED} taken_over goes_on", None, "finished", ""),
        (f"{CLOSED} taken_over abandoned", None, "finished", ""),
    ],
)
def test_how_a_hop_ends(flags, check, status, sequel):
    found = verdict.judge(facts("running", flags, check))
    assert (found.status, found.sequel) == (status, sequel)


@pytest.mark.parametrize(
    ("stored", "flags", "status"),
    [("pending", "", "missed"), ("pending", "needs_scheduling", "manual"), ("delegated", "needs_scheduling", "missed")],
)
def test_how_one_ends_that_never_started(stored, flags, status):
    found = verdict.judge(facts(stored, f"abandoned {flags}"))
    assert (found.status, found.sequel) == (status, "")


def test_every_verdict_has_a_reason_and_is_a_legal_transition():
    flags = [name for name, kind in Facts.__annotations__.items() if kind == "bool"]
    assert flags
    for stored in ("pending", "delegated", "running"):
        for check in (None, "passed", "broken", "failing", "unchecked"):
            for values in itertools.product((False, True), repeat=len(flags)):
                found = verdict.judge(Facts(status=stored, check=check, **dict(zip(flags, values, strict=True))))
                assert found.status in NEXT[stored]
                assert found.reason


@pytest.mark.parametrize(
    ("at_start", "passed", "name"),
    [(True, True, "passed"), (False, True, "passed"), (True, False, "broken"), (False, False, "failing")],
)
def test_what_a_checks_result_is_called(at_start, passed, name):
    assert verdict.name_check(passed=passed, passed_at_step_start=at_start) == name


@pytest.mark.parametrize("status", NEXT)
@pytest.mark.parametrize("sealed", [False, True])
def test_what_resuming_does(status, sealed):
    wanted = {"missed": "restart", "failed": "restart", "rejected": "restart"}
    if sealed:
        wanted["missed"] = "conclude"
    assert verdict.resumption(status, sealed=sealed) == wanted.get(status, "")
