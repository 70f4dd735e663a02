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
    pairs = matching.match(
        [matching.known(task, text[task.start : task.end]) for task in plan.tasks],
        [matching.known(task, other_text[task.start : task.end]) for task in other.tasks],
    )
    edits = []
    for index, place in pairs.items():
        task = plan.tasks[index]
        model = other.tasks[place]
        if model.state == "done" and len(model.marks) != len(task.marks):
            edits += tick(task)
        elif model.state != task.state or len(model.marks) == len(task.marks):
            edits += untick(task, marks_of(other_text, model))
    return apply(text, edits)
