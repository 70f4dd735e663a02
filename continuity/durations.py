"""Durations, as people type and read them."""

_UNITS = {
    1: ("s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([a-z]+) ?"


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `2m` or `1h30m`. The ValueError says what to type instead."""
    import re  # hooks import this module for `show_duration` alone

    typed = text.strip().lower()
    if typed == "0":
        return 0.0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", typed):
        raise ValueError(f"{typed} has no unit. Write {typed}s, {typed}m or {typed}h")
    if not re.fullmatch(f"(?:{_PART}){{1,4}}", typed):
        raise _not_a_duration(text)
    seconds = 0.0
    for number, unit in re.findall(_PART, typed):
        size = _seconds_in(unit)
        if not size:
            raise _not_a_duration(text)
        seconds += float(number) * size
    return seconds


def _seconds_in(unit: str) -> int:
    for size, names in _UNITS.items():
        if unit in names:
            return size
    return 0


def _not_a_duration(text: str) -> ValueError:
    return ValueError(f"{text[:40]!r} is not a duration. Write one like 90s, 2m or 1h30m")


def show_duration(seconds: float) -> str:
    """To the nearest of one unit, a smaller one below two: 90 min is neither 1 h nor 2 h. Never negative."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        count = seconds / size
        is_just_one = unit != "days" and abs(count - 1) < 0.01
        if count >= 1.99 or is_just_one:
            return f"{round(count)} {unit}"
    return f"{max(0, int(seconds))} s"
