"""What a text's check boxes say, apart from its steps' own marks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from continuity.bundle.markdown import BULLET, Line

_OPEN = re.compile(r"\[ ?\](?![(\[])|[☐⬜□]")
_TICKED = re.compile(r"\[[xX✓✔√]\](?![(\[])")


def is_open(line: Line) -> bool:
    bullet = BULLET.match(line.text)
    if line.fence or not bullet:
        return False
    return bool(_OPEN.match(line.text, bullet.end()))


def finish(item: Sequence[Line]) -> bool:
    """Whether an item has no box of its own, and nothing below it but ticked ones."""
    below = [line for line in item[1:] if not line.blank]
    if not below or is_open(item[0]):
        return False
    return all(map(_is_ticked, below))


def _is_ticked(line: Line) -> bool:
    bullet = BULLET.match(line.text)
    if line.fence or not bullet:
        return False
    return bool(_TICKED.match(line.text, bullet.end()))
