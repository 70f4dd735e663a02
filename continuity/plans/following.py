"""Keeping a plan and a line's steps in agreement, by way of what the plan said when it was last taken in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from continuity.plans import matching, ticking
from continuity.plans.entries import Editor, Entry, has_changed, source
from continuity.plans.taking import Changes, Taking
from continuity.plans.values import Plan, Task
from continuity.store.rows import PlanLink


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
        self.renamed: dict[str, str] = {}  # steps that have taken on their tasks' new words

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
        """This editor's ticks and removals and, unless it is a hop, every new or reworded task."""
        self.attribute(editor)
        order = [self._places[index] for index in sorted(self._places) if self.entries[index].state == "open"]
        taking = Taking(steps, self.entries, may_reopen, now)
        # Weighed as a hop's, its user's new words could pass for a step that it has left out or not finished.
        takes_words = editor != "hop"
        takes_new = takes_words or any(task is None and entry.changed_by == editor for entry, task in self.pairs())
        entries: dict[int, Entry] = {}
        behind: dict[int, list[Entry]] = {}  # tasks that are gone, by the one that they followed
        last = -1
        for index, (entry, task) in enumerate(self.pairs()):
            is_theirs = entry.changed_by in ("", editor)
            if task:
                last = self._places[index]
                entries[last] = entry
                if takes_words:
                    taking.reword(entry, task)
                if is_theirs and has_changed(entry, task):
                    taking.update(entry, task)
            elif taking.cut(entry, source(self.link, entry), is_theirs, editor):
                behind.setdefault(last, []).append(entry)
        self.entries = behind.get(-1, [])
        self._places = {}
        for place, task in enumerate(self.plan.tasks):
            if place not in entries and not takes_new:
                continue
            entry = entries.get(place) or taking.add(task)
            self._refresh(entry, task, editor)
            self._places[len(self.entries)] = place
            self.entries += [entry, *behind.get(place, [])]
        self.link.text = self.text
        self.renamed = taking.renamed
        return taking.changes(self.entries, reorder=order != sorted(order))

    def _refresh(self, entry: Entry, task: Task, editor: Editor) -> None:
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
        in_plan = {step for entry in self.entries if not entry.cut for step in entry.steps}
        for entry in self.entries:
            if entry.cut:  # it may have been split there, and so is not to be put back
                entry.steps = [step for step in entry.steps if step not in in_plan]


def terms_of(plan: Plan) -> dict[str, str]:
    return {"goal": plan.goal, "constraints": plan.constraints, "check": plan.check}
