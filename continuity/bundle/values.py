"""What a bundle says, as plain values that survive JSON. `bundle.document` reads and rewrites the text."""

from __future__ import annotations

from continuity.structs import Json, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

FORMAT = 1
MAX_BYTES = 256 * 1024  # of what its author wrote
STAMP_BYTES = MAX_BYTES  # what a file may hold besides


class Bundle(Struct):
    digest: str  # of the whole text but its stamp, BOM and line endings aside
    status: str  # open | blocked | done
    verify: str
    files: list[str]
    budget: int | None
    stamp: Json  # empty until sealed; every leaf is a string
    goal: str
    constraints: str
    next: list[str]  # open steps in order, without their bullets
    done: list[str]  # the Done section's items, then steps that are marked done under Next
    dropped: Sequence[list[str]] = ()  # [step, reason]; the reason may be empty
    decisions: str
    dead_ends: str
    closing_note: str
    other: list[list[str]]  # [heading, text] of what we do not understand; the heading may be empty
