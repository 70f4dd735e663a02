"""Which parts of a handoff are history. Many files stack one entry a session, newest first or last."""

from __future__ import annotations

import itertools
import re

from continuity.importer import roles
from continuity.importer.outline import Part

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"\b(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATES = (
    r"(?<!\d)(?P<y>20\d\d)[-/.年]?(?P<m>\d\d|(?<=\D)\d)[-/.月]?(?P<d>\d\d?)(?!\d)",
    rf"{_MONTH} (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>20\d\d)",
    rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)? {_MONTH},? (?P<y>20\d\d)",
)
_TIME = r"(?<!\d)(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?"
_SERIAL = r"(?:\b(?:session|handoff|handover|round|day)|会话|交接) ?#?(\d{1,4})(?![\d/.-])|第 ?(\d{1,4}) ?[次轮]"
_VAGUE = rf"\d\d?[/.]\d\d?[/.](?:20)?\d\d\b|\d\d?月\d\d?日|{_MONTH} \d|第[一二三四五六七八九十]+[次轮]"

# When an entry was written, in each of the ways that its title says. Empty: it has a date that cannot be ordered.
Stamp = dict[str, tuple[int, ...]]


def mark_past(root: Part) -> bool:
    """Sets `past` on what is archived or not in the newest entry, and says whether anything is."""
    parts = list(root.walk())
    stamps = {part: stamp for part in parts if (stamp := _stamp(part)) is not None}
    levels = sorted(part.level for part in stamps)
    if stacked := [level for level, following in itertools.pairwise(levels) if level == following]:
        _mark_entries(parts, {part: stamp for part, stamp in stamps.items() if part.level == stacked[0]})
    elif dates := {part: stamp["date"] for part, stamp in stamps.items() if "date" in stamp}:
        latest = max(dates, key=dates.__getitem__)  # perhaps the title, above one older entry
        for part, date in dates.items():
            part.past = date < dates[latest] and part not in latest.ancestors()
    for part in parts:
        part.past = part.past or roles.is_past(part.title) or bool(part.parent and part.parent.past)
    return any(part.past for part in parts)


def _mark_entries(parts: list[Part], entries: dict[Part, Stamp]) -> None:
    newest, first = _newest(entries), next(iter(entries))
    entry: Part | None = None
    for part in parts:
        if part in entries:
            entry = part
        elif entry and 0 < part.level < entry.level:
            entry = None
        if entry:  # an undated heading beside an entry may be its tail
            part.past = entry not in newest
        elif part.role == "next" and part.level >= first.level:  # above a log that grows downwards: the first plan
            part.past = first not in newest and part.parent is first.parent


def _newest(entries: dict[Part, Stamp]) -> set[Part]:
    """None, if the titles cannot be compared."""
    ways = [way for way in ("date", "time", "serial") if all(way in stamp for stamp in entries.values())]
    if not ways:
        return set()
    keys = {part: [stamp[way] for way in ways] for part, stamp in entries.items()}
    latest = max(keys.values())
    newest = {part for part, key in keys.items() if key == latest}
    # Two sections of one entry may both carry its date; two entries of one day cannot be told apart.
    return newest if sum(not part.role for part in newest) <= 1 else set()


def _stamp(part: Part) -> Stamp | None:
    if any(above.role == "next" for above in part.ancestors()):
        return None  # a deadline
    title = part.title[:200].lower()
    stamp: Stamp = {}
    if date := next(filter(None, (re.search(pattern, title) for pattern in _DATES)), None):
        month = int(date["m"]) if date["m"].isdigit() else _MONTHS.index(date["m"]) + 1
        stamp["date"] = (int(date["y"]), month, int(date["d"]))
        if time := re.search(_TIME, title):
            hour = int(time[1]) % 12 + 12 * (time[3] == "pm") if time[3] else int(time[1])
            stamp["time"] = (hour, int(time[2]))
    if serial := re.search(_SERIAL, title):
        stamp["serial"] = (int(serial[1] or serial[2]),)
    return stamp if stamp or re.search(_VAGUE, title) else None
