"""The geometry of the page's plot: context by request, session after session."""

from __future__ import annotations

from bisect import bisect_right

from continuity.audit import text
from continuity.audit.clock import seconds
from continuity.audit.known import Known
from continuity.audit.report import Session
from continuity.rules.tiers import SHARES
from continuity.structs import Json

WIDTH, HEIGHT = 1000, 300
_GAP = 10


def plot(sessions: list[Session], known: Known) -> Json | None:
    """Sessions are numbered as in the page's table. None if no size was recorded."""
    drawn = [(number, each) for number, each in enumerate(sessions, 1) if any(each.scan.requests.sizes)]
    if not drawn:
        return None
    points = {number: known.handoff_point(each.scan.id) for number, each in drawn}
    highest = max(*points.values(), *(max(each.scan.requests.sizes) for _, each in drawn))
    step = _round_step(highest / 5)
    top = step * (highest // step + 1)
    gap = min(_GAP, WIDTH / len(drawn) / 5)
    pitch = (WIDTH - gap * (len(drawn) - 1)) / sum(len(each.scan.requests.sizes) for _, each in drawn)
    hops, left = [], 0.0
    for number, session in drawn:
        hops.append({"number": number, **_hop(session, known, points[number], left, pitch, top)})
        left += len(session.scan.requests.sizes) * pitch + gap
    ticks = [{"y": _y(size, top), "label": text.tokens(size)} for size in range(0, top + 1, step)]
    return {"width": WIDTH, "height": HEIGHT, "hops": hops, "ticks": ticks}


def _round_step(least: float) -> int:
    power = 10 ** (len(str(int(least))) - 1)
    return int(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least))


def _y(size: float, top: int) -> float:
    return round(HEIGHT * (1 - size / top), 1)


def _hop(session: Session, known: Known, point: int, left: float, pitch: float, top: int) -> Json:
    scan, sizes = session.scan, session.scan.requests.sizes
    # Of the requests that share a pixel, the largest.
    columns: dict[int, int] = {}
    for index, size in enumerate(sizes):
        column = int(left + (index + 0.5) * pitch)
        if size and (column not in columns or size > sizes[columns[column]]):
            columns[column] = index
    dots = [
        {"x": round(left + (index + 0.5) * pitch, 1), "y": _y(sizes[index], top), "at": index + 1, "size": sizes[index]}
        for index in columns.values()
    ]
    handoffs = []
    for handoff in known.handoffs.get(scan.id, ()):
        index = max(0, bisect_right(scan.requests.stamps, handoff.time, key=lambda stamp: seconds(stamp) or 0) - 1)
        where = {"x": round(left + (index + 0.5) * pitch, 1), "y": _y(sizes[index], top)}
        handoffs.append({**where, "line": handoff.line, "number": handoff.number})
    return {
        "left": round(left, 1),
        "right": round(left + len(sizes) * pitch, 1),
        "requests": len(sizes),
        "path": " ".join(f"{dot['x']},{dot['y']}" for dot in dots),
        "dots": dots if pitch >= 5 or len(dots) == 1 else [],
        "tiers": [{"y": _y(point * share, top), "size": round(point * share)} for share in SHARES],
        "compactions": [{"x": round(left + after * pitch, 1), "after": after} for after in scan.compactions],
        "handoffs": handoffs,
    }
