"""Which task of a plan as it is now is which of those that it had."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, Protocol

from continuity.plans import wording
from continuity.plans.values import State

_ALIKE = 0.7
_MOST_COMPARED = 2500  # pairs of reworded titles


class Known(NamedTuple):
    title: str
    section: str
    state: str
    detail: str


class _Titled(Protocol):
    title: str
    section: str
    state: State


def known(task: _Titled, text: str) -> Known:
    """`text` is the task's own."""
    return Known(task.title, task.section, task.state, " ".join(text.partition("\n")[2].split()))


_KEYS: tuple[Callable[[Known], Hashable], ...] = (
    lambda task: (task.section, task.title),
    lambda task: (task.title, task.detail),
    lambda task: (task.section, task.title, task.state),
    lambda task: task.title,
    lambda task: (task.section, wording.without_label(task.title) or task.title),
    lambda task: wording.without_label(task.title) or task.title,
)


def match(old: Sequence[Known], new: Sequence[Known]) -> dict[int, int]:
    """By an old task's index, the new one's. Equal titles go in order, unless their number has changed."""
    if [task[:2] for task in old] == [task[:2] for task in new]:
        return {index: index for index in range(len(old))}
    pairs: dict[int, int] = {}
    for key in _KEYS:
        _pair_by(key, old, new, pairs, evenly=True)
    for key in _KEYS[2:4]:
        _pair_by(key, old, new, pairs, evenly=False)
    _pair_reworded(old, new, pairs)
    return pairs


def _pair_by(
    key: Callable[[Known], Hashable], old: Sequence[Known], new: Sequence[Known], pairs: dict[int, int], evenly: bool
) -> None:
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    free_old, free_new = _free(old, new, pairs)
    if not (free_old and free_new):
        return
    for index in free_old:
        groups[key(old[index])][0].append(index)
    for index in free_new:
        groups[key(new[index])][1].append(index)
    for were, are in groups.values():
        if len(were) == len(are) or not evenly:
            pairs.update(zip(were, are, strict=False))


def _free(old: Sequence[Known], new: Sequence[Known], pairs: dict[int, int]) -> tuple[list[int], list[int]]:
    return sorted(set(range(len(old))) - pairs.keys()), sorted(set(range(len(new))) - set(pairs.values()))


def _pair_reworded(old: Sequence[Known], new: Sequence[Known], pairs: dict[int, int]) -> None:
    were, are = _free(old, new, pairs)
    if len(were) * len(are) > _MOST_COMPARED:
        return
    scored = []
    for before in were:
        for after in are:
            scored.append((-_likeness(old[before], new[after]), before, after))
    taken = set()
    for score, before, after in sorted(scored):
        if -score >= _ALIKE and before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)


def _likeness(old: Known, new: Known) -> float:
    """Whoever ticks a task often adds a remark to its title."""
    likeness = SequenceMatcher(None, old.title[:200].split(), new.title[:200].split()).ratio()
    label = wording.label_of(old.title)
    other = wording.label_of(new.title)
    if label and other and label.key == other.key:
        likeness += 0.3
    if old.title.rstrip(".") in new.title or (old.detail and old.detail == new.detail):
        likeness += _ALIKE
    return likeness
