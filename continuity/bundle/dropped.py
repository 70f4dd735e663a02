"""The items of the Dropped section: a step, and why it is not to be done."""

from __future__ import annotations

import re

from continuity.bundle.markdown import Line
from continuity.bundle.steps import Step

_SEPARATOR = re.compile(
    r"""`[^`]*+` | (?P<cut>
        :\**(?:\s|$) | [：，；。（] | \s[-–—]+\s | —+ | \s(?:→|[-=]>)\s | [,;.]\s | \s\( | \n
      | \s(?=(?:because|since)\s) | (?=因为)
    )""",
    re.VERBOSE,
)
_WEAK = (",", ";", ".", "(", "，", "；", "。", "（")  # these cut only where nothing else does
_NAMING_BULLET = re.compile(r"(?:[Ss]tep|第|步骤) ?[\d一二三四五六七八九十]+步?(?=[:：.、，])")
_MOST_CUTS = 12


def read(body: list[Line], items: list[Step]) -> list[list[str]]:
    pairs = []
    for item in items:
        if not item.text:
            continue
        # In a list of steps `Step 3:` is a bullet. Here it names the step.
        name = _NAMING_BULLET.match(body[item.start].text)
        if name and not item.text.startswith(name[0]):
            pairs.append([name[0], item.text])
        else:
            pairs.append(split(item.text))
    return pairs


def split(item: str) -> list[str]:
    """The likeliest step and reason. The reason may be empty."""
    cuts = _cuts(item)
    strong = [cut for cut in cuts if not cut[0].strip().startswith(_WEAK)]
    if not cuts:
        return [_bare(item), ""]
    return _halves(item, (strong or cuts)[0])


def readings(pair: list[str]) -> list[list[str]]:
    """Every way to cut an item, since a step's own words may hold a colon or a dash."""
    item = spell(pair)
    found = [_halves(item, cut) for cut in _cuts(item)[:_MOST_CUTS]]
    return [*found, [item, ""]]


def spell(pair: list[str]) -> str:
    return ": ".join(filter(None, pair))


def _cuts(item: str) -> list[re.Match[str]]:
    return [cut for cut in _SEPARATOR.finditer(item) if cut["cut"] is not None and cut.start()]


def _halves(item: str, cut: re.Match[str]) -> list[str]:
    step = item[: cut.start()]
    reason = item[cut.end() :].strip().removeprefix("- ")
    if cut[0].strip() in ("(", "（") and reason.endswith((")", "）")):
        reason = reason[:-1]
    return [_bare(step), reason]


def _bare(step: str) -> str:
    return step.strip().strip('*~"“”')
