"""Changing a plan's text: only the characters of a mark, or a task that is put back where it stood."""

from __future__ import annotations

from continuity.plans import matching
from continuity.plans.values import Plan, Task

Edit = tuple[int, int, str]  # what takes the place of text[start:end]


def tick(task: Task) -> list[Edit]:
    return [(mark.start, mark.end, mark.on) for mark in task.marks if mark.state == "open"]


def untick(task: Task, earlier: list[str]) -> list[Edit]:
    """`earlier` is what its marks read while it was open, so that parts which were done by then stay ticked."""
    if len(earlier) == len(task.marks):
        return [(mark.start, mark.end, text) for mark, text in zip(task.marks, earlier, strict=True)]
    return [(mark.start, mark.end, mark.off) for mark in task.marks if mark.state != "open"]


def marks_of(text: str, task: Task) -> list[str]:
    return [text[mark.start : mark.end] for mark in task.marks]


def apply(text: str, edits: list[Edit]) -> str:
    """Tasks may share a mark, that of their heading."""
    parts = []
    at = 0
    for start, end, new in sorted(dict.fromkeys(edits), key=lambda edit: edit[:2]):
        if start >= at:
            parts += [text[at:start], new]
            at = end
    return "".join([*parts, text[at:]])


def copy_ticks(text: str, plan: Plan, other_text: str, other: Plan) -> str:
    """The text, with each task ticked as it is in another version of the plan."""
    edits = []
    for index, place in _pairs(text, plan, other_text, other).items():
        task = plan.tasks[index]
        model = other.tasks[place]
        if model.state == "done" and len(model.marks) != len(task.marks):
            edits += tick(task)
        elif model.state != task.state or len(model.marks) == len(task.marks):
            edits += untick(task, marks_of(other_text, model))
    return apply(text, edits)


def merge_ticks(texts: list[str], plans: list[Plan]) -> str | None:
    """Of a base, its user's version and a ticked one. None if that has more than ticks, or both changed a task."""
    base, own, ticked = texts
    base_plan, own_plan, ticked_plan = plans
    if copy_ticks(base, base_plan, ticked, ticked_plan) != ticked or len(base_plan.tasks) != len(ticked_plan.tasks):
        return None
    places = _pairs(base, base_plan, own, own_plan)
    edits = []
    for index, (task, model) in enumerate(zip(base_plan.tasks, ticked_plan.tasks, strict=True)):
        marks = marks_of(ticked, model)
        if marks == marks_of(base, task):
            continue
        if index not in places:
            return None
        mine = own_plan.tasks[places[index]]
        if _words(own, mine) not in (_words(base, task), _words(ticked, model)):
            return None
        edits += untick(mine, marks)
    return apply(own, edits)


def _words(text: str, task: Task) -> list[str]:
    return text[task.start : task.end].split()


def _pairs(text: str, plan: Plan, other_text: str, other: Plan) -> dict[int, int]:
    return matching.match(
        [matching.known(task, text[task.start : task.end]) for task in plan.tasks],
        [matching.known(task, other_text[task.start : task.end]) for task in other.tasks],
    )
