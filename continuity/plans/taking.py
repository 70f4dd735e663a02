"""What changes to a plan's tasks make of a line's steps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from continuity.plans import wording
from continuity.plans.entries import Editor, Entry, is_done
from continuity.plans.values import Task
from continuity.rules import secrets

_LONGEST_STEP = 240


@dataclass
class Changes:
    next: list[str]
    closed: list[str] = field(default_factory=list)
    reopened: list[str] = field(default_factory=list)


class Taking:
    """The steps, while one change after another is made to them."""

    def __init__(self, steps: list[str], entries: list[Entry], may_reopen: Callable[[Entry], bool], now: float) -> None:
        self.before = steps
        self.open = set(steps)
        self.renamed: dict[str, str] = {}
        self.result = Changes(next=[])
        self.may_reopen = may_reopen
        self.now = now
        self.taken = {step for entry in entries for step in entry.steps}
        self._copies: dict[str, int] = {}

    def add(self, task: Task) -> Entry:
        entry = Entry(title=task.title, section=task.section, state=task.state, line=0, last_line=0, start=0, end=0)
        if task.state == "open":
            self._open(entry, task)
        elif task.state == "done":
            entry.ticked_at = self.now
        return entry

    def reword(self, entry: Entry, task: Task) -> None:
        if entry.title == task.title:
            return
        is_another = wording.without_label(entry.title) != wording.without_label(task.title)
        entry.title = task.title
        if task.state != "open":
            return
        if len(entry.steps) == 1 and entry.steps[0] in self.open:
            self._rename(entry, task)
        elif is_another and not task.marks and entry.ticked_at:  # with no box, only its words say that it is done
            self._open(entry, task)

    def update(self, entry: Entry, task: Task) -> None:
        """Its state in the plan has changed."""
        if task.state != "open":
            self._end(entry, was_ticked=task.state == "done")
        elif self.open.isdisjoint(entry.steps) and (not is_done(entry) or self.may_reopen(entry)):
            self.result.reopened += entry.closed
            self._open(entry, task)
        entry.state = task.state
        entry.changed_by = ""

    def cut(self, entry: Entry, text: str, is_theirs: bool, editor: Editor) -> bool:
        """Says whether it is still to be remembered: what a hop has cut may have to be put back."""
        entry.cut = text
        if not is_theirs:
            return True
        was_open = not self.open.isdisjoint(entry.steps)
        if entry.is_cut:
            return was_open or editor == "hop"
        self._end(entry, was_ticked=False)
        entry.is_cut = True
        entry.changed_by = ""
        return editor == "hop" and bool(entry.steps)

    def changes(self, entries: list[Entry], reorder: bool) -> Changes:
        """A new step goes behind that of the task before it. Steps that are no task's keep their places."""
        steps = [self.renamed.get(step, step) for step in self.before]
        steps = [step for step in steps if step in self.open]
        present = set(steps)
        in_order = list(dict.fromkeys(step for entry in entries for step in entry.steps if step in self.open))
        if reorder:
            own = set(in_order)
            moved = (step for step in in_order if step in present)
            for at, step in enumerate(steps):
                if step in own:
                    steps[at] = next(moved, step)
        behind: dict[str, list[str]] = {}
        last = ""
        for step in in_order:
            if step in present:
                last = step
            else:
                behind.setdefault(last, []).append(step)
        self.result.next = behind.pop("", [])
        for step in steps:
            self.result.next += [step, *behind.pop(step, [])]
        return self.result

    def _end(self, entry: Entry, was_ticked: bool) -> None:
        ended = [step for step in entry.steps if step in self.open]
        self.open.difference_update(ended)
        if not was_ticked:
            return
        self.result.closed += ended
        if entry.changed_by != "hop":
            entry.closed = entry.steps
            entry.ticked_at = self.now

    def _open(self, entry: Entry, task: Task) -> None:
        self.taken.difference_update(entry.steps)
        entry.steps = [self._new_step(task)]
        entry.closed = ()
        entry.ticked_at = 0
        self.open.update(entry.steps)

    def _rename(self, entry: Entry, task: Task) -> None:
        (old,) = entry.steps
        self.open.discard(old)
        self._open(entry, task)
        self.renamed[old] = entry.steps[0]

    def _new_step(self, task: Task) -> str:
        """No two tasks have one text, or closing one would be closing the other."""
        title = secrets.mask(task.title)
        if len(title) > _LONGEST_STEP:
            title = title[: _LONGEST_STEP - 1].rstrip() + "…"
        step = title
        if step in self.taken and task.section:
            step = f"{title} ({secrets.mask(task.section.rpartition(' > ')[2])[:60]})"
        while step in self.taken:
            self._copies[title] = self._copies.get(title, 1) + 1
            step = f"{title} ({self._copies[title]})"
        self.taken.add(step)
        return step
