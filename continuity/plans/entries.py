"""What a line remembers of each task of its plan."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal

from continuity.plans.values import State, Task
from continuity.store.rows import PlanLink
from continuity.structs import Struct

Editor = Literal["", "user", "hop"]


class Entry(Struct):
    """A task, and what has become of it on the line."""

    title: str
    section: str
    state: State  # in the plan
    line: int
    last_line: int
    start: int  # in the link's text
    end: int
    steps: Sequence[str] = ()  # that stand for it in the bundle, where it may have been reworded or split
    closed: Sequence[str] = ()  # those of them that were closed, rather than dropped
    open_marks: Sequence[str] = ()
    ticked_at: float = 0
    changed_by: Editor = ""  # who made a change to it that has not been taken in
    cut: str = ""  # its text, once the plan no longer has it
    is_cut: bool = False  # and that has been taken in


def has_changed(entry: Entry, task: Task | None) -> bool:
    if task is None:
        return not entry.is_cut
    return task.state != entry.state


def is_done(entry: Entry) -> bool:
    """On the line, if none of its steps is open."""
    if entry.steps:
        return set(entry.steps) <= set(entry.closed)
    return bool(entry.ticked_at)


def source(link: PlanLink, entry: Entry) -> str:
    return entry.cut or link.text[entry.start : entry.end]


def is_open(entry: Entry, steps: Collection[str]) -> bool:
    return any(step in steps for step in entry.steps)
