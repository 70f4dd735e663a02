"""Which headings and items of an outline are its tasks.

A task is the outermost thing that is tracked as one: a `Task N` heading, a phase with a status, or else a box.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from continuity.plans import tables, wording
from continuity.plans.outline import LEAD_IN, Node, Outline

Aside = Literal["", "later", "no work"]

_SHORTEST_SERIES = 2


@dataclass
class Choice:
    tasks: list[Node]
    strays: list[Node]  # boxes or bullets outside a plan's own list, which no word of their heading explains
    asides: dict[Node, Node]  # tasks for later and boxes that are no work, each with the heading that says so
    echoes: dict[Node, list[Node]]  # by task, the boxes that stand for it in an overview


def choose(outline: Outline, scopes: Sequence[Node] = ()) -> Choice:
    """`scopes` are headings that its user has named, which nothing about their wording overrules."""
    if not scopes:
        return _Chooser(outline, None).choice()
    whole = Choice(tasks=[], strays=[], asides={}, echoes={})
    for scope in sorted(set(scopes), key=lambda node: node.row.number):
        part = _Chooser(outline, scope).choice()
        whole.tasks = list(dict.fromkeys(whole.tasks + part.tasks))
        whole.strays += part.strays
        whole.asides |= part.asides
        whole.echoes |= part.echoes
    chosen = set(whole.tasks)
    whole.strays = [node for node in whole.strays if node not in chosen]
    whole.asides = {node: cause for node, cause in whole.asides.items() if node not in chosen}
    return whole


class _Chooser:
    def __init__(self, outline: Outline, scope: Node | None) -> None:
        self.outline = outline
        self.scope = scope
        self.top = scope or outline.root
        self.nodes = list(self.top.below())
        self.boxes = [node for node in self.nodes if _is_box(node)]
        self.with_boxes = _ancestors(self.boxes)
        self.with_ids = _ancestors([box for box in self.boxes if _kind(box) in ("id", "task")])
        self.with_numbers = _ancestors([box for box in self.boxes if _kind(box) == "number"])
        headings = [node for node in self.nodes if node.kind == "heading" and node.label]
        self.numbered = headings
        self.series = Counter(map(_series, headings))
        self.with_task_headings = _ancestors([node for node in headings if self._is_worded_task(node)])
        self.with_stages = _ancestors([node for node in headings if node in self.with_boxes or node.status])
        self.tracked = Counter(_series(node) for node in headings if node.status or node.box)
        self._aside: dict[Node, Aside] = {}

    def choice(self) -> Choice:
        found: list[Node] = []
        self._collect(self.top, found)
        choice = Choice(tasks=[], strays=[], asides={}, echoes={})
        for node in found:
            cause = self._set_aside_by(node)
            if cause:
                choice.asides[node] = cause
            else:
                choice.tasks.append(node)
        self._take_out_echoes(choice)
        self._take_out_strays(choice)
        choice.tasks += self._bare_stages(choice)
        if not choice.tasks:
            choice.tasks = tables.tasks(self.outline, self.top) or self._marked_lists()
        if not choice.tasks:
            self._take_plain_list(choice)
        choice.tasks.sort(key=lambda task: _place_in_order(task, choice))
        return choice

    def _collect(self, node: Node, found: list[Node]) -> None:
        for child in node.children:
            if self._is_task(child):
                found.append(child)
            else:
                self._collect(child, found)

    def _is_task(self, node: Node) -> bool:
        if node.kind == "item":
            return _is_box(node) or self._heads_boxes(node)
        if node.label is None:
            return bool(node.box) and node not in self.with_task_headings and node is not self.outline.title
        if _kind(node) == "task":
            return self._is_worded_task(node)
        if node in self.with_task_headings or node in self.with_ids:
            return False
        if self._is_worded_task(node) or _kind(node) == "step":
            return node not in self.with_numbers
        if node in self.with_stages or node in self.with_numbers:
            return False
        return bool(node.status or node.box) or self.tracked[_series(node)] * 2 >= self.series[_series(node)]

    def _is_worded_task(self, node: Node) -> bool:
        if _kind(node) == "id":
            return self.series[_series(node)] >= _SHORTEST_SERIES and node not in self.with_ids
        if node.label and not node.label.number:  # a lone `Task: ...` is what the whole plan is about
            return self.series[_series(node)] >= _SHORTEST_SERIES
        return _kind(node) == "task"

    def _heads_boxes(self, item: Node) -> bool:
        """`2. Lay out the page`, with boxes below it. A plain bullet only groups them."""
        is_named = item.is_numbered or _kind(item) in ("task", "step", "id")
        return is_named and item in self.with_boxes and item not in self.with_ids

    def _marked_lists(self) -> list[Node]:
        """Lists in which every item says its state in a word."""
        found = []
        for heading in [self.top, *self.nodes]:
            items = [child for child in heading.children if child.kind == "item"]
            if heading.kind != "heading" or not all(item.status or item.sign for item in items):
                continue
            states = {mark.state for item in items for mark in (item.status, item.sign) if mark}
            is_ordered = len(items) >= _SHORTEST_SERIES and all(item.status or item.is_numbered for item in items)
            if "open" in states or is_ordered:
                found += items
        return [item for item in found if not self._set_aside_by(item)]

    def _take_plain_list(self, choice: Choice) -> None:
        home = self.scope or self._home_of_the_only_list()
        if home is None:
            return
        listed = _plain_children(home)
        notes = _notes(self.outline, listed)
        for node in listed:
            cause = self._set_aside_by(node)
            if cause:
                choice.asides[node] = cause
            elif node in notes:
                choice.strays.append(node)
            else:
                choice.tasks.append(node)

    def _home_of_the_only_list(self) -> Node | None:
        """Of a numbered list under `Tasks`, in a plan that keeps no track of what is done."""
        if self.boxes:
            return None
        numbered = [node for node in self.nodes if node.is_numbered and node.parent and node.parent.kind == "heading"]
        homes = {node.parent for node in numbered}
        if len(homes) != 1 or len(numbered) < _SHORTEST_SERIES:
            return None
        home = homes.pop()
        if home is None or home.level == LEAD_IN or not wording.heads_tasks(home.title):
            return None
        is_nested = any(node is not self.outline.title for node in home.above())  # such as a bug's steps
        if is_nested or _plain_children(home)[0].kind == "heading":
            return None
        if any(node.status or node.sign or wording.speaks_of_done(node.title) for node in [home, *home.below()]):
            return None
        return home

    def _set_aside_by(self, task: Node) -> Node | None:
        for node in task.above():
            if node is self.scope or node is self.outline.title:
                break
            if node not in self._aside:
                self._aside[node] = _why_aside(node)
            why = self._aside[node]
            is_numbered = _kind(task) in ("id", "task") or (_kind(task) == _kind(node) == "number")
            if why == "later" or (why == "no work" and not is_numbered):
                return node
        if task.kind == "heading" and _kind(task) != "task" and wording.is_for_later(task.title):
            return task
        return None

    def _take_out_echoes(self, choice: Choice) -> None:
        """An overview's `- [ ] Task 2` is the task or phase that is spelt out elsewhere."""
        holders = _ancestors(choice.tasks) | set(choice.tasks)
        spelt_out: dict[tuple[str, str], list[Node]] = {}
        for node in self.numbered:
            if node in holders and node.label and node.label.series and node.label.number:
                spelt_out.setdefault(node.label.key, []).append(node)
        tasks = []
        for task in choice.tasks:
            same = []
            if task.kind == "item" and task.label:
                same = spelt_out.get(task.label.key, [])
            if len(same) == 1 and same[0] not in task.above():
                choice.echoes.setdefault(same[0], []).append(task)
            else:
                tasks.append(task)
        choice.tasks = tasks

    def _take_out_strays(self, choice: Choice) -> None:
        """Beside task headings or spec-kit's ids, other boxes are a checklist, unless they have their own phase."""
        numbered = [task for task in choice.tasks if task.kind == "heading"]
        if not numbered and not any(map(_has_spec_kit_id, choice.tasks)):
            return
        numbered += [task for task in choice.tasks if task.kind == "item" and _kind(task) in ("id", "task")]
        own = set(numbered)
        homes = {task.parent for task in numbered if task.kind == "item"}
        holders = _ancestors(numbered)
        phases = {(node.parent, _series(node)) for node in holders | own if _kind(node) == "stage"}
        tasks = []
        for task in choice.tasks:
            has_phase = any((node.parent, _series(node)) in phases and node not in holders for node in task.above())
            if task in own or task.parent in homes or has_phase:
                tasks.append(task)
            else:
                choice.strays.append(task)
        choice.tasks = tasks

    def _bare_stages(self, choice: Choice) -> list[Node]:
        """Phases with no box. They are tasks beside phases that have some, and in a plan that has nothing else."""
        if any(task.kind == "item" and task.label for task in choice.tasks):
            return []
        taken = set(choice.tasks)
        holders = _ancestors(choice.tasks) | taken
        peers = {(node.parent, _series(node)) for node in holders if _kind(node) == "stage"}
        found = []
        for node in self.numbered:
            if _kind(node) != "stage" or node in holders or node in self.with_boxes or self._set_aside_by(node):
                continue
            if not taken.isdisjoint(node.above()):
                continue
            if (node.parent, _series(node)) in peers:
                if any(below.kind == "item" for below in node.below()):
                    found.append(node)
            elif not choice.tasks and self.series[_series(node)] >= _SHORTEST_SERIES:
                found += [child for child in node.children if _kind(child) == "number"] or [node]
            taken.update(found[-1:])
        return _first_of_each_number(found)


def _why_aside(node: Node) -> Aside:
    is_skipped = any(mark and mark.state == "skipped" for mark in (node.status, node.sign))
    if is_skipped or wording.is_for_later(node.title):
        return "later"
    if wording.holds_no_work(node.title) and _kind(node) != "stage":
        return "no work"
    return ""


def _place_in_order(task: Node, choice: Choice) -> tuple[int, int]:
    """The boxes of a phase take the place that an overview gives it."""
    for node in task.above():
        if node in choice.echoes:
            return choice.echoes[node][0].row.number, task.row.number
    return task.row.number, 0


def _first_of_each_number(stages: list[Node]) -> list[Node]:
    """A timeline further down names the same phases again."""
    found: dict[object, Node] = {}
    for node in stages:
        if node.label:
            found.setdefault(node.label.key, node)
    return list(found.values())


def _plain_children(scope: Node) -> list[Node]:
    headings = [node for node in scope.children if node.kind == "heading" and node.level < LEAD_IN]
    if headings:
        return headings
    return [node for node in scope.below() if node.kind == "item" and node.parent and node.parent.kind == "heading"]


def _notes(outline: Outline, listed: list[Node]) -> set[Node]:
    """Bullets beside a numbered list, or else those behind the paragraph that ends the list."""
    if any(node.is_numbered for node in listed):
        return {node for node in listed if not node.is_numbered}
    for at, node in enumerate(listed):
        rows = outline.rows[node.row.number : node.end]
        for before, row in pairwise(rows):
            if node.kind == "item" and row.text[:1].strip() and not row.fence and not before.text.strip():
                return set(listed[at + 1 :])
    return set()


def _is_box(node: Node) -> bool:
    """A legend's `[x] Done` is none."""
    if node.kind != "item" or node.box is None:
        return False
    title = wording.undecorated(node.title)
    return bool(title) and wording.state_of(title) is None


def _kind(node: Node) -> str:
    if node.label is None:
        return ""
    return node.label.kind


def _series(node: Node) -> tuple[str, int]:
    if node.label is None:
        return "", 0
    return node.label.series, node.level


def _has_spec_kit_id(node: Node) -> bool:
    return bool(node.label and node.label.series == "T" and len(node.label.number) >= 3)


def _ancestors(nodes: list[Node]) -> set[Node]:
    found = set()
    for node in nodes:
        for above in node.above():
            if above in found:
                break
            found.add(above)
    return found
