"""The geometry of the page's plot: context by request, session after session."""

from __future__ import annotations

from bisect import bisect_right

from continuity import amounts
from continuity.audit.known import Handoff, Known
from continuity.audit.report import Session
from continuity.audit.scan import Scan, seconds
from continuity.rules.tiers import SHARES
from continuity.structs import Json, Struct

WIDTH = 1000
HEIGHT = 300
_GAP = 10
_ROOM_FOR_A_DOT = 5


class _Frame(Struct):
    """Where one session is drawn."""

    left: float
    pitch: float  # the width of a request
    top: int  # the size at the plot's upper edge

    def edge(self, requests: float) -> float:
        return round(self.left + requests * self.pitch, 1)

    def x(self, index: int) -> float:
        return self.edge(index + 0.5)

    def y(self, size: float) -> float:
        return round(HEIGHT * (1 - size / self.top), 1)


def plot(sessions: list[Session], known: Known) -> Json | None:
    """Sessions are numbered as in the page's table. None if no size was recorded."""
    drawn = {}
    for number, session in enumerate(sessions, 1):
        if any(session.scan.requests.sizes):
            drawn[number] = session.scan
    if not drawn:
        return None
    points = {number: known.handoff_point(scan.id) for number, scan in drawn.items()}
    peaks = [max(scan.requests.sizes) for scan in drawn.values()]
    highest = max(*points.values(), *peaks)
    step = _round_step(highest / 5)
    gap = min(_GAP, WIDTH / len(drawn) / 5)
    requests = sum(len(scan.requests.sizes) for scan in drawn.values())
    frame = _Frame(
        left=0.0,
        pitch=(WIDTH - gap * (len(drawn) - 1)) / requests,
        top=step * (highest // step + 1),
    )
    hops = []
    for number, scan in drawn.items():
        hop = _hop(scan, known.handoffs.get(scan.id, []), points[number], frame)
        hops.append({"number": number, **hop})
        frame.left += len(scan.requests.sizes) * frame.pitch + gap
    ticks = [{"y": frame.y(size), "label": amounts.tokens(size)} for size in range(0, frame.top + 1, step)]
    return {"width": WIDTH, "height": HEIGHT, "hops": hops, "ticks": ticks}


def _round_step(least: float) -> int:
    power = 10 ** (len(str(int(least))) - 1)
    steps = (power * factor for factor in (1, 2, 5, 10))
    return int(next(step for step in steps if step >= least))


def _hop(scan: Scan, handoffs: list[Handoff], point: int, frame: _Frame) -> Json:
    sizes = scan.requests.sizes
    dots = _dots(sizes, frame)
    path = " ".join(f"{dot['x']},{dot['y']}" for dot in dots)
    if frame.pitch < _ROOM_FOR_A_DOT and len(dots) > 1:
        dots = []
    return {
        "left": frame.edge(0),
        "right": frame.edge(len(sizes)),
        "requests": len(sizes),
        "path": path,
        "dots": dots,
        "tiers": [{"y": frame.y(point * share), "size": round(point * share)} for share in SHARES],
        "compactions": [{"x": frame.edge(after), "after": after} for after in scan.compactions],
        "handoffs": [_handoff(handoff, scan, frame) for handoff in handoffs],
    }


def _dots(sizes: list[int], frame: _Frame) -> list[Json]:
    """Of the requests that share a pixel, the largest."""
    columns: dict[int, Json] = {}
    for index, size in enumerate(sizes):
        column = int(frame.left + (index + 0.5) * frame.pitch)
        if size and (column not in columns or size > columns[column]["size"]):
            columns[column] = {"x": frame.x(index), "y": frame.y(size), "at": index + 1, "size": size}
    return list(columns.values())


def _handoff(handoff: Handoff, scan: Scan, frame: _Frame) -> Json:
    """At the last request before it."""
    earlier = bisect_right(scan.requests.stamps, handoff.time, key=lambda stamp: seconds(stamp) or 0)
    index = max(0, earlier - 1)
    return {
        "x": frame.x(index),
        "y": frame.y(scan.requests.sizes[index]),
        "line": handoff.line,
        "number": handoff.number,
    }
