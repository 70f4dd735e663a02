"""What hops cost, in their hosts' own figures. What a host did not tell is never counted as nothing."""

from __future__ import annotations

from collections.abc import Iterable

from continuity import amounts
from continuity.store.rows import Automation
from continuity.structs import Struct
from continuity.text import counted


class Spending(Struct):
    """Each hop counts once: in dollars, or else in credits, or else in tokens."""

    dollars: float | None = None
    credits: float | None = None
    tokens: int | None = None
    unknown: int = 0  # hops

    def add(self, hop: Automation) -> None:
        if hop.cost_usd is not None:
            self.dollars = (self.dollars or 0) + hop.cost_usd
        elif hop.credits is not None:
            self.credits = (self.credits or 0) + hop.credits
        elif hop.tokens is not None:
            self.tokens = (self.tokens or 0) + hop.tokens
        else:
            self.unknown += 1

    def known(self) -> str:
        parts = []
        if self.dollars is not None:
            parts.append(amounts.dollars(self.dollars))
        if self.credits is not None:
            parts.append(amounts.credits(self.credits))
        if self.tokens is not None:
            parts.append(f"{amounts.tokens(self.tokens)} tokens")
        return " + ".join(parts)

    def in_words(self) -> str:
        known = self.known()
        if not self.unknown:
            return known
        if not known:
            return "cost unknown"
        return f"{known} + {counted(self.unknown, 'hop')} of unknown cost"


def of(hops: Iterable[Automation]) -> Spending:
    total = Spending()
    for hop in hops:
        total.add(hop)
    return total
