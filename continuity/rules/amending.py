"""Changes to a proposed bundle's text that follow from comparing it with another version."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from continuity.bundle import document, dropped
from continuity.bundle.values import Bundle
from continuity.rules import proposal, statements
from continuity.rules.likeness import Index, Wording
from continuity.rules.proposal import Comparison, compare, without


def uphold(text: str, before_text: str, comparison: Comparison, origin: str, language: str) -> str:
    """Puts back what a hop may not change: omitted steps, constraints, the goal and the check."""
    before = document.parse(before_text, origin)
    after = document.parse(text, origin)
    if comparison.omitted:
        steps = _put_back(comparison.omitted, before.next, after.next, comparison.reworded)
        text = document.with_steps(text, origin, steps, language)
    if comparison.lost_constraints:
        added = _added_constraints(before, after, comparison.lost_constraints)
        text = document.with_text(text, origin, "constraints", before.constraints, language, items=added)
    if comparison.goal_changed:
        text = document.update(text, origin, goal=before.goal, language=language)
    if comparison.check_changed:
        text = document.update(text, origin, keys={"verify": before.verify or None})
    if comparison.omitted and after.status == "done":
        text = document.update(text, origin, keys={"status": "open"})
    return text


def record_closed(text: str, comparison: Comparison, origin: str, language: str) -> str:
    """Adds to Done the closed steps that were only taken out of Next."""
    return document.with_entries(text, origin, "done", language, add=comparison.unlogged)


def reopen(text: str, steps: Sequence[str], origin: str, language: str) -> str:
    """Puts closed steps back at the head of Next, and takes their entries out of Done."""
    bundle = document.parse(text, origin)
    entries = _entries_of(steps, bundle.done)
    unlogged = [step for index, step in enumerate(steps) if index not in entries]
    open_already = _common(unlogged, bundle.next)
    returning = without(steps, open_already)
    text = document.with_entries(text, origin, "done", language, remove=entries.values())
    text = document.with_steps(text, origin, [*returning, *bundle.next], language)
    if steps and bundle.status == "done":
        text = document.update(text, origin, keys={"status": "open"})
    return text


def rebase(text: str, base: Bundle, latest_text: str, origin: str, language: str) -> str:
    """An edit of the older `base`, as if made on the latest version. Where both changed a value, the edit wins."""
    text = document.carry_over(text, latest_text, origin)
    edit = document.parse(text, origin)
    latest = document.parse(latest_text, origin)
    own = compare(base, edit)
    since = compare(base, latest)
    text = document.with_steps(text, origin, _merged_steps(base, edit, latest, own, since), language)
    text = _merge_done(text, base, latest, origin, language)
    text = _merge_dropped(text, base, latest, own, origin, language)
    for name in ("goal", "constraints", "decisions", "dead_ends"):
        old = getattr(base, name)
        mine = getattr(edit, name)
        theirs = getattr(latest, name)
        if theirs in (old, mine):
            continue
        if mine.split() == old.split():
            text = document.with_text(text, origin, name, theirs, language)
        elif name != "goal":
            items = statements.missing_by_item(theirs, f"{old}\n\n{mine}")
            text = document.with_text(text, origin, name, mine, language, items=[" ".join(item) for item in items])
    for name in ("status", "verify", "files", "budget"):
        if getattr(edit, name) == getattr(base, name) != getattr(latest, name):
            text = document.update(text, origin, keys={name: getattr(latest, name) or None})
    return text


def _common(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    return without(texts, without(texts, others))


def _put_back(
    missing: Sequence[str], old: Sequence[str], new: Sequence[str], reworded: Sequence[tuple[str, list[str]]] = ()
) -> list[str]:
    """`new`, with each of the `missing` steps behind the step that it followed in `old`."""
    places = proposal.places(old, new)
    spots = {step: at for at, step in enumerate(new)}
    heirs = {step: spots[texts[-1]] for step, texts in reworded}
    wanted = Counter(missing)
    returning = set()
    for index in reversed(range(len(old))):
        if index not in places and wanted[old[index]]:
            wanted[old[index]] -= 1
            returning.add(index)
    behind = defaultdict(list)
    last = -1
    for index, step in enumerate(old):
        if index in returning:
            behind[last].append(step)
        else:
            last = places.get(index, heirs.get(step, last))
    steps = behind[-1]
    for at, step in enumerate(new):
        steps += [step, *behind[at]]
    return steps


def _added_constraints(before: Bundle, after: Bundle, lost: list[str]) -> list[str]:
    """The new items, but for those that are a lost constraint in other words."""
    index = Index(lost)
    added = []
    for item in statements.missing_by_item(after.constraints, before.constraints):
        sentences = [sentence for sentence in item if not index.alters(Wording(sentence))]
        added.append(" ".join(sentences))
    return added


def _entries_of(steps: Sequence[str], done: list[str]) -> dict[int, int]:
    """By the index of a step, that of its entry under Done: the last in its own words, else the most like it."""
    entries = proposal.places(steps, done)
    taken = set(entries.values())
    index = Index(steps)
    claims = []
    for at, entry in enumerate(done):
        if at not in taken:
            claims += [(match.score, at, match.index) for match in index.find(entry) if match.covers_step]
    for _, at, step in sorted(claims, reverse=True):
        if step not in entries and at not in taken:
            entries[step] = at
            taken.add(at)
    return entries


def _merged_steps(base: Bundle, edit: Bundle, latest: Bundle, own: Comparison, since: Comparison) -> list[str]:
    """The edit's steps, less those that have gone since `base`, and with those that have come."""
    ended = since.closed + since.omitted
    ended += [step for step, _ in since.dropped]
    their_words = dict(since.reworded)
    untouched_here = set(_common(base.next, edit.next))
    gone_here = without(base.next, edit.next)
    leaving = without([*ended, *their_words], gone_here)
    arriving = list(since.added)
    for step, texts in since.reworded:
        if step in untouched_here or len(texts) > 1:
            arriving += texts
    leaving += _rewordings_of(set(ended), own)
    # A step that both sides added may be closed already, on either.
    closed_there = without(without(latest.done, base.done), since.closed)
    leaving += _common(without(own.added, since.added), closed_there)
    logged_here = without(edit.done, base.done)
    closed_here = without(logged_here, own.closed + closed_there)
    new_here = without(edit.next, base.next)
    arriving = without(arriving, new_here + closed_here)
    return _put_back(arriving, latest.next, without(edit.next, leaving))


def _rewordings_of(steps: set[str], comparison: Comparison) -> set[str]:
    """The new texts that carry on these steps and no other."""
    theirs = set()
    others = set()
    for step, texts in comparison.reworded:
        if step in steps:
            theirs.update(texts)
        else:
            others.update(texts)
    return theirs - others


def _merge_done(text: str, base: Bundle, latest: Bundle, origin: str, language: str) -> str:
    done = document.parse(text, origin).done
    reopened = without(without(base.done, latest.done), without(base.done, done))
    add = without(without(latest.done, base.done), without(done, base.done))
    remove = proposal.places(reopened, done).values()
    return document.with_entries(text, origin, "done", language, add=add, remove=remove)


def _merge_dropped(text: str, base: Bundle, latest: Bundle, own: Comparison, origin: str, language: str) -> str:
    """The edit's numbers count the steps of `base`, so its items are put into words."""
    pairs = document.parse(text, origin).dropped
    known = [*base.dropped, *latest.dropped]
    numbered = [at for at, pair in enumerate(pairs) if pair not in known and proposal.step_numbers(pair[0])]
    add = [pair for pair in latest.dropped if pair not in pairs]
    reasons = {pairs[at][1] for at in numbered}
    add += [pair for pair in own.dropped if pair[1] in reasons]
    return document.with_entries(text, origin, "dropped", language, add=list(map(dropped.spell, add)), remove=numbered)
