"""Tokens, money and times, as people read them."""

from __future__ import annotations

from datetime import datetime

UNKNOWN = "-"


def tokens(amount: int | None) -> str:
    if amount is None:
        return UNKNOWN
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if amount >= size * 999.5:  # beyond the largest unit
            return f"{amount // size}{unit}"
        if amount >= size * 0.9995:
            return f"{amount / size:.3g}{unit}"
    return str(amount)


def credits(amount: float) -> str:
    if amount == 1:
        return "1 credit"
    return f"{amount:.10g} credits"


def dollars(amount: float) -> str:
    if 0 < amount < 0.005:
        return "under $0.01"
    return f"${amount:,.2f}"


def local_time(time: float | None) -> str:
    if time is None:
        return UNKNOWN
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"
