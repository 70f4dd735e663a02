from itertools import product

import pytest

from continuity.rules.stop import MOST_BLOCKS, Facts, decide


@pytest.mark.parametrize(
    ("facts", "action"),
    [
        (Facts(why=""), "seal"),
        (Facts(why="", missing="none", has_unsaved_work=True), "seal"),
        (Facts(why="context"), "seal_and_hand_on"),
        (Facts(why="step"), "seal_and_hand_on"),
        (Facts(why="compacted"), "seal_and_hand_on"),
        (Facts(why="context", gave_up=True, blocks=2), "seal_and_hand_on"),
        (Facts(why="context", missing="none"), "ask_for_handoff"),
        (Facts(why="budget", missing="outdated", blocks=1), "ask_for_handoff"),
        (Facts(why="timeout", missing="none", blocks=2), "seal_and_give_up"),
        (Facts(why="context", missing="none", gave_up=True), "seal_and_give_up"),
        (Facts(why="compacted", missing="none", has_unsaved_work=True), "seal"),
        (Facts(why="context", missing="none", line_moved_on=True), "seal"),
        (Facts(why="context", missing="none", line_moved_on=True, has_unsaved_work=True), "ask_for_handoff"),
        (Facts(why="context", bound=False), "seal"),
        (Facts(why="context", bound=False, has_unsaved_work=True), "seal_and_ask_for_line"),
        (Facts(why="context", bound=False, has_unsaved_work=True, blocks=1), "seal"),
        (Facts(why="compacted", bound=False, has_unsaved_work=True), "seal"),
    ],
)
def test_what_a_stop_does(facts, action):
    assert decide(facts) == action


def every_case():
    switches = ("bound", "has_unsaved_work", "line_moved_on", "gave_up")
    whys = ("", "context", "budget", "timeout", "compacted", "step")
    for why, missing, blocks, *on in product(whys, ("", "none", "outdated"), range(4), *[(False, True)] * 4):
        yield Facts(why=why, missing=missing, blocks=blocks, **dict(zip(switches, on, strict=True)))


def test_no_turn_is_blocked_for_ever():
    asking = [facts for facts in every_case() if "ask" in decide(facts)]
    assert {facts.blocks for facts in asking} == set(range(MOST_BLOCKS))


def test_only_an_up_to_date_handoff_gets_a_successor():
    handing_on = [facts for facts in every_case() if decide(facts) == "seal_and_hand_on"]
    assert {(facts.bound, facts.missing) for facts in handing_on} == {(True, "")}
