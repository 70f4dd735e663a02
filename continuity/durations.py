"""Durations, as people type and read them."""

_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86400, "day": 86400}
_SECONDS |= {name + "s": size for name, size in _SECONDS.items() if len(name) > 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([a-z]+) ?"


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `2m` or `1h30m`. The ValueError says what to type instead."""
    import re  # hooks import this module for `show_duration` alone

    typed = text.strip().lower()
    if typed == "0":
        return 0.0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", typed):
        raise ValueError(f"{typed} has no unit. Write {typed}s, {typed}m or {typed}h")
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART}){{1,4}}", typed) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(f"{text[:40]!r} is not a duration. Write one like 90s, 2m or 1h30m")
    return float(sum(float(number) * _SECONDS[unit] for number, unit in parts))


def show_duration(seconds: float) -> str:
    """To the nearest of one unit, a smaller one below two: 90 min is neither 1 h nor 2 h. Never negative."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        count = seconds / size
        if count >= 1.99 or (unit != "days" and abs(count - 1) < 0.01):
            return f"{round(count)} {unit}"
    return f"{max(0, int(seconds))} s"
