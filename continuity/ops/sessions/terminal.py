"""Sessions under `continuity start`, which opens their successors itself."""

from __future__ import annotations

import os

from continuity.store.session import Session
from continuity.structs import Json
from continuity.system import process

VARIABLE = "CONTINUITY_START"  # its pid


def opener_of(host_pid: int | None) -> Json | None:
    """The `start` that opened this host. An agent's own commands inherit the variable, but not the process session."""
    pid = os.environ.get(VARIABLE, "")
    if not (host_pid and pid.isdecimal()):
        return None
    try:
        if not process.share_a_session(host_pid, int(pid)):
            return None
        return process.identify(int(pid))
    except (OSError, OverflowError):
        return None


def is_under_start(session: Session) -> bool:
    return bool(process.is_alive(session.opener)) and not session.is_unattended
