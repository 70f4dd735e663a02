"""The changes to a plan's text that make it say what the line's record does."""

from __future__ import annotations

from collections.abc import Collection

from continuity.plans import ticking
from continuity.plans.entries import Entry, has_changed, is_done, is_open, source
from continuity.plans.following import Following
from continuity.plans.ticking import Edit
from continuity.plans.values import Task


def due(now: Following, steps: Collection[str], unjudged: set[str], hop_is_at_work: bool) -> list[Entry]:
    """The tasks whose place in the plan is ours to put right. A change that has yet to be taken in is left alone."""
    found = []
    for entry, task in now.pairs():
        if not unjudged.isdisjoint(entry.steps):
            continue
        if has_changed(entry, task) and (hop_is_at_work or entry.changed_by != "hop"):
            continue
        if is_open(entry, steps):
            is_wrong = task is None or task.state != "open"
        elif task and is_done(entry):
            is_wrong = not entry.ticked_at or (task.state == "open" and bool(task.marks))
        else:
            is_wrong = entry.changed_by == "hop"
        if is_wrong:
            found.append(entry)
    return found


def text_with(now: Following, entries: list[Entry], steps: Collection[str]) -> str:
    wanted = set(map(id, entries))
    edits: list[Edit] = []
    before = None
    missing: list[Entry] = []
    for entry, task in now.pairs():
        if task is None:
            if id(entry) in wanted:
                missing.append(entry)
            continue
        edits += _put_back(now, missing, before, task)
        missing = []
        before = task
        if id(entry) not in wanted:
            continue
        if is_done(entry) and not is_open(entry, steps):
            edits += ticking.tick(task)
        else:
            edits += ticking.untick(task, list(entry.open_marks))
    return ticking.apply(now.text, edits + _put_back(now, missing, before, None))


def _put_back(now: Following, missing: list[Entry], before: Task | None, after: Task | None) -> list[Edit]:
    """Behind the task that each followed, unless it belongs under the next one's heading."""
    separator = now.plan.separator
    behind = ""
    ahead = ""
    for entry in missing:
        text = source(now.link, entry)
        if before and not (after and after.section == entry.section != before.section):
            behind += separator + text
        else:
            ahead += text + separator
    edits = []
    if behind and before:
        if not separator and now.text[before.end - 1] not in "\r\n":
            behind = "\n" + behind
        edits.append((before.end, before.end, behind))
    if ahead and after:
        edits.append((after.start, after.start, ahead))
    return edits
