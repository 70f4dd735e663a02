"""Time that leaves out the machine's sleep."""

import sys
import time

from continuity.structs import Json
from continuity.system.process import boot_id

if sys.platform == "win32":
    from continuity.system import windows

    awake = windows.awake
else:
    awake = time.monotonic


def moment() -> Json:
    """The `awake` clock stops while a laptop sleeps, but means nothing after a restart."""
    return {"wall": time.time(), "awake": awake(), "boot": boot_id()}


def elapsed(then: Json, now: Json) -> float:
    """Time awake where that is known: a laptop's sleep is nobody's silence, and a clock may be set."""
    if then["boot"] == now["boot"] and now["awake"] >= then["awake"] - 1:
        return max(0.0, float(now["awake"] - then["awake"]))
    return abs(float(now["wall"] - then["wall"]))
