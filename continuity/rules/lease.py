"""One writer in a working tree, and one on a line across all of them."""

from __future__ import annotations

from continuity.store.rows import Lease
from continuity.structs import Json
from continuity.system.clock import elapsed

LONGEST_CALL = 3600


def has_lapsed(lease: Lease, now: Json, alive: bool | None, interrupted_at: float = 0) -> bool:
    """`alive` is None where the holder's process is unknown or cannot be seen."""
    if alive is False or interrupted_at > lease.pulse["wall"]:
        return True
    if lease.expires is not None:  # by either clock, since the wall's may be set back
        return bool(max(now["wall"], lease.pulse["wall"] + elapsed(lease.pulse, now)) >= lease.expires)
    if lease.kind == "run" and alive:
        return False
    patience = lease.idle
    if lease.busy:
        patience = max(patience, LONGEST_CALL)
    return elapsed(lease.pulse, now) > patience


def is_own(lease: Lease, holders: tuple[str, ...], line: str) -> bool:
    """`holders` are the ids that a caller may act as. A lease on one line is no licence to work on another."""
    its_ids = (lease.owner, lease.session, lease.automation)
    return line in ("", lease.line) and any(holder and holder in its_ids for holder in holders)


def competes(lease: Lease, tree: str, line: str) -> bool:
    return lease.tree == tree or lease.line == line
