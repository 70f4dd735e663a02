"""Whether two texts speak of the same step.

Shared words are the evidence. They are not enough where the texts are siblings: alike but for a name or a number.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from continuity.rules import vocabulary
from continuity.rules.vocabulary import VERBS

_MOST = 0.6  # the share of a text's words that counts as most of it
_CANDIDATES = 100  # steps that one text is compared with: words that more of them share tell none apart
_OTHER_JOBS = frozenset({"test", "doc", "review", "investigate", "plan", "revert", "remove", "disable", "check"})
_INTERCHANGEABLE = frozenset({"add", "fix", "update", "refactor", "migrate", "upgrade"})


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.order = vocabulary.words(text)
        self.words = frozenset(self.order)
        self.headline = frozenset(vocabulary.words(vocabulary.headline(text)))
        if weigh(self.headline) < 2:
            self.headline = self.words
        self.numbers = frozenset(word for word in self.words if any(map(str.isdigit, word)))


@dataclass
class Match:
    """A step, and a text that may speak of it."""

    index: int  # of the step
    step: Wording
    other: Wording
    shared: frozenset[str]

    @property
    def score(self) -> float:
        return 2 * weigh(self.shared) / (weigh(self.step.words) + weigh(self.other.words))

    @property
    def covers_step(self) -> bool:
        return covers(self.shared, self.step)

    @property
    def is_part(self) -> bool:
        """The text says little that the step does not, as after a split."""
        return weigh(self.shared) >= 2 and covers(self.shared, self.other)

    @property
    def numbers_differ(self) -> bool:
        return bool(self.step.numbers - self.shared) and bool(self.other.numbers - self.shared)

    @property
    def is_other_job(self) -> bool:
        """As "test the parser" is to "write the parser"."""
        opening = set(self.other.order[:2]) | set(self.other.order[-1:])
        if (opening & _OTHER_JOBS & self.other.headline) - self.shared:
            return True
        verbs = {self.step.order[0], self.other.order[0]}
        return verbs <= VERBS - self.shared and not verbs <= _INTERCHANGEABLE

    @property
    def swaps_a_word(self) -> bool:
        """As "migrate table orders" does to "migrate table users"."""
        missing = self.step.words - self.shared
        extra = self.other.words - self.shared
        if not missing or not extra:
            return False
        if weigh(missing) <= 1 and weigh(extra) <= 1:
            return True
        named = missing - {self.step.order[0]} - VERBS
        if named and weigh(self.step.words) <= 3:
            return True
        slots = _slots(self.other, extra)
        gaps = _slots(self.step, named & self.step.headline)
        if weigh(named) > 1:
            return not gaps.isdisjoint(slots)
        # One name may have changed sides: "table users", "the orders table".
        neighbours = set().union(*slots)
        return any(left in neighbours for left, _ in gaps)

    @property
    def is_sound(self) -> bool:
        if not self.shared - VERBS and self.step.words != self.shared:
            return False
        if not (self.covers_step or self.is_part):
            return False
        return not (self.numbers_differ or self.is_other_job or self.swaps_a_word)


class Index:
    """Steps, searchable by their words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.steps = [Wording(text) for text in texts]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, step in enumerate(self.steps):
            for word in step.words:
                self._holders[word].append(index)

    def match(self, index: int, other: Wording) -> Match:
        step = self.steps[index]
        return Match(index, step, other, step.words & other.words)

    def find(self, text: str) -> list[Match]:
        """The steps that a text speaks of, best first. None, where it fits several and names no one of them."""
        other = Wording(text)
        matches = [self.match(index, other) for index in self._candidates(other)]
        matches.sort(key=lambda match: (-weigh(match.shared), len(match.step.words), match.index))
        found = []
        for match in matches:
            if match.is_sound and not any(_rivals(rival, match) for rival in matches):
                found.append(match)
        return found

    def alters(self, other: Wording) -> bool:
        """Whether a text is one of these with other terms, such as a number, an exception or its opposite."""
        return any(self.match(index, other).covers_step for index in self._candidates(other))

    def _candidates(self, other: Wording) -> set[int]:
        found: set[int] = set()
        for word in sorted(other.words, key=lambda word: (len(self._holders[word]), word)):
            if len(found) + len(self._holders[word]) > _CANDIDATES:
                break
            found.update(self._holders[word])
        return found


def weigh(words: Iterable[str]) -> float:
    return sum(map(vocabulary.weight, words))


def covers(words: frozenset[str], text: Wording) -> bool:
    """Whether the words are most of a text, or of its headline."""
    return any(weigh(words & whole) >= _MOST * weigh(whole) for whole in (text.words, text.headline))


def _rivals(rival: Match, match: Match) -> bool:
    """Whether another step explains the same words as well."""
    if not rival.shared >= match.shared or rival.step.text == match.step.text:
        return False
    if rival.shared != match.shared:
        return rival.covers_step or match.shared != match.step.words
    if match.shared == match.step.words:
        return rival.shared == rival.step.words
    return rival.covers_step or not match.covers_step


def _slots(text: Wording, words: frozenset[str]) -> set[tuple[str, str]]:
    """The neighbours of each run of these words in a text. Its start and end are ""."""
    slots = set()
    left = ""
    in_run = False
    for word in (*text.order, ""):
        if word in words:
            in_run = True
            continue
        if in_run:
            slots.add((left, word))
        left = word
        in_run = False
    return slots
