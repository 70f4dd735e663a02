"""What to do when a turn tries to end. `hook/stop_handoff.py` gathers the facts and carries the action out."""

from __future__ import annotations

from continuity.structs import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from continuity.store.session import Due

    # "step": nothing has asked it to, but a hop owes a handoff for its work.
    # "quit": it has handed off unasked, and quitting it will open a successor.
    Why = Due | Literal["step", "quit"]
    Missing = Literal["", "none", "outdated"]
    Action = Literal["seal", "ask_for_handoff", "seal_and_hand_on", "seal_and_give_up", "seal_and_ask_for_line"]

MOST_BLOCKS = 2


class Facts(Struct):
    why: Why  # a handoff is due; empty if none is
    bound: bool = True
    missing: Missing = ""  # what is wrong with the session's handoff; empty if it is up to date
    moved: tuple[str, ...] = ()  # the files that make it outdated
    has_unsaved_work: bool = False
    line_moved_on: bool = False  # it has a successor already, or another has sealed, taken or closed the line
    blocks: int = 0  # times that it has been kept from stopping
    gave_up: bool = False


def decide(facts: Facts) -> Action:
    if not facts.why:
        return "seal"
    if not facts.bound:
        if facts.why == "context" and facts.has_unsaved_work and not facts.blocks:
            return "seal_and_ask_for_line"
        return "seal"
    if not facts.missing:
        return "seal_and_hand_on"
    if not _owes_handoff(facts):
        return "seal"
    if facts.gave_up or facts.blocks >= MOST_BLOCKS:
        return "seal_and_give_up"
    return "ask_for_handoff"


def _owes_handoff(facts: Facts) -> bool:
    if facts.why == "compacted":  # the host has made room
        return False
    return facts.has_unsaved_work or not facts.line_moved_on
