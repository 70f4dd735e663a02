"""Keeping a plan and a line's steps in agreement, by way of what the plan said when it was last taken in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from continuity.plans import matching, ticking, wording
from continuity.plans.values import Plan, State, Task
from continuity.rules import secrets
from continuity.store.rows import PlanLink
from continuity.structs import Struct

Editor = Literal["", "user", "hop"]

_LONGEST_STEP = 240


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


@dataclass
class Changes:
    """What the plan's changes make of the bundle's."""

    next: list[str]
    closed: list[str] = field(default_factory=list)
    reopened: list[str] = field(default_factory=list)


class Following:
    """A link, beside its plan as it is now. `store` puts what has been learnt back into the link."""

    def __init__(self, link: PlanLink, text: str, plan: Plan) -> None:
        self.link = link
        self.text = text
        self.plan = plan
        self.entries = [Entry(**fields) for fields in link.tasks]
        old = [matching.known(entry, source(link, entry)) for entry in self.entries]
        new = [matching.known(task, text[task.start : task.end]) for task in plan.tasks]
        self._places = matching.match(old, new)

    def store(self) -> PlanLink:
        self.link.tasks = list(map(vars, self.entries))
        return self.link

    def pairs(self) -> list[tuple[Entry, Task | None]]:
        found: list[tuple[Entry, Task | None]] = []
        for index, entry in enumerate(self.entries):
            if index in self._places:
                found.append((entry, self.plan.tasks[self._places[index]]))
            else:
                found.append((entry, None))
        return found

    def attribute(self, editor: Editor) -> bool:
        """Puts new changes down to this editor. Says whether one of theirs would end an open step."""
        ends_a_step = False
        for entry, task in self.pairs():
            if not has_changed(entry, task):
                entry.changed_by = ""
                continue
            entry.changed_by = entry.changed_by or editor
            if entry.changed_by == editor and entry.state == "open" and entry.steps:
                ends_a_step = True
        seen = terms_of(self.plan)
        for name, value in seen.items():
            if editor == "hop" and value != self.link.terms_seen.get(name):
                self.link.terms[name] = value
                self.link.tried = (*self.link.tried, name)
        self.link.terms_seen = seen
        return ends_a_step

    def take_in(self, steps: list[str], editor: Editor, may_reopen: Callable[[Entry], bool], now: float) -> Changes:
        """This editor's changes, and every new or reworded task."""
        self.attribute(editor)
        order = [self._places[index] for index in sorted(self._places) if self.entries[index].state == "open"]
        taking = _Taking(steps, self.entries, may_reopen, now)
        entries: dict[int, Entry] = {}
        behind: dict[int, list[Entry]] = {}  # tasks that are gone, by the one that they followed
        last = -1
        for index, (entry, task) in enumerate(self.pairs()):
            is_theirs = entry.changed_by in ("", editor)
            if task:
                last = self._places[index]
                entries[last] = entry
                taking.update(entry, task, is_theirs)
            elif taking.cut(entry, source(self.link, entry), is_theirs, editor):
                behind.setdefault(last, []).append(entry)
        self.entries = behind.get(-1, [])
        self._places = {}
        for place, task in enumerate(self.plan.tasks):
            entry = entries.get(place) or taking.add(task)
            self._refresh(entry, task, editor)
            self._places[len(self.entries)] = place
            self.entries += [entry, *behind.get(place, [])]
        self.link.text = self.text
        return taking.changes(self.entries, reorder=order != sorted(order))

    def _refresh(self, entry: Entry, task: Task, editor: Editor) -> None:
        entry.title = task.title
        entry.section = task.section
        entry.line = task.line
        entry.last_line = task.last_line
        entry.start = task.start
        entry.end = task.end
        if entry.cut:
            entry.cut = ""
            entry.is_cut = False
        if task.state == "open" and editor != "hop":
            entry.open_marks = ticking.marks_of(self.text, task)

    def note_fates(self, reworded: Sequence[tuple[str, list[str]]], closed: Collection[str], steps: list[str]) -> None:
        """What a handoff has made of the steps, which are now `steps`."""
        heirs = dict(reworded)
        still_open = set(steps)
        for entry in self.entries:
            own = []
            for step in entry.steps:
                own += heirs.get(step, [step])
            entry.steps = list(dict.fromkeys(own))
            ended = [step for step in entry.steps if step not in still_open]
            entry.closed = [step for step in ended if step in closed or step in entry.closed]


class _Taking:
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

    def update(self, entry: Entry, task: Task, is_theirs: bool) -> None:
        is_reworded = entry.title != task.title
        if is_reworded and task.state == "open" and len(entry.steps) == 1 and entry.steps[0] in self.open:
            self._rename(entry, task)
        is_another = wording.without_label(entry.title) != wording.without_label(task.title)
        if is_another and not task.marks and entry.ticked_at:  # with no box, only its words say that it is done
            self._open(entry, task)
        if not (is_theirs and has_changed(entry, task)):
            return
        if task.state != "open":
            self._end(entry, is_done=task.state == "done")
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
        self._end(entry, is_done=False)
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

    def _end(self, entry: Entry, is_done: bool) -> None:
        ended = [step for step in entry.steps if step in self.open]
        self.open.difference_update(ended)
        if not is_done:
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


def terms_of(plan: Plan) -> dict[str, str]:
    return {"goal": plan.goal, "constraints": plan.constraints, "check": plan.check}
