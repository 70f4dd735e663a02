"""A Markdown plan's tasks, and the state of each."""

from __future__ import annotations

import re

from continuity.bundle import titles
from continuity.errors import Refused
from continuity.plans import doubts, tables, terms, wording
from continuity.plans.choosing import Choice, choose
from continuity.plans.outline import LEAD_IN, Node, Outline
from continuity.plans.values import LeftOut, Mark, Plan, State, Task
from continuity.text import one_line


def read(outline: Outline, origin: str, steps_from: tuple[str, ...]) -> Plan:
    choice = choose(outline, [_section(outline, origin, name) for name in steps_from])
    doubts.refuse(outline, choice, origin)
    reader = _Reader(outline, choice)
    plan = Plan(tasks=list(map(reader.task, choice.tasks)))
    for node in [*choice.asides, *choice.strays]:
        if reader.state(node, reader.marks(node)) == "open":
            reader.leave_out(node, f'under "{_heading_of(choice.asides.get(node, node))}"')
    unboxed = doubts.unboxed(outline, choice)
    for node in unboxed:
        reader.leave_out(node, f'under "{_heading_of(node)}", with no box')
    if not steps_from and all(task.state != "open" for task in plan.tasks):
        plan.question = doubts.about_the_rest(choice, unboxed, origin)
    plan.left_out = sorted(reader.left_out.values(), key=lambda each: each.line)
    terms.fill(plan, outline, choice.tasks)
    return plan


def _section(outline: Outline, origin: str, name: str) -> Node:
    headings = [node for node in outline.nodes if node.kind == "heading"]
    wanted = name.lstrip("# ").casefold()
    exact = [node for node in headings if node.title.casefold() == wanted]
    begun = [node for node in headings if re.match(re.escape(wanted) + r"(?!\w)", node.title.casefold())]
    alike = [node for node in headings if titles.fold(node.title) == titles.fold(name)]
    found = exact or begun or alike
    if len(found) == 1:
        return found[0]
    if found:
        lines = ", ".join(str(node.row.number) for node in found[:10])
        message = f"{origin}: the headings on lines {lines} all fit {name!r}. Give --steps-from one above them."
        raise Refused("which_section", message)
    raise Refused("which_section", f"{origin} has no heading {name!r}. {doubts.offer(headings)}")


def _heading_of(node: Node) -> str:
    for above in [node, *node.above()]:
        if above.kind == "heading":
            return one_line(above.title.rstrip(":："), 50)
    return "no heading"


class _Reader:
    def __init__(self, outline: Outline, choice: Choice) -> None:
        self.outline = outline
        self.choice = choice
        self.left_out: dict[str, LeftOut] = {}
        self.in_tables = tables.statuses(outline)
        self.skips_dashes = doubts.dash_means(outline) == "skipped"
        self._finished: dict[Node, bool] = {}

    def task(self, node: Node) -> Task:
        marks = self.marks(node)
        state = self.state(node, marks)
        group = next(filter(self._is_finished_group, node.above()), None)
        if group and state == "open":
            state = "done"
            marks += filter(None, (group.status, group.sign))
            if node.box:
                self.leave_out(node, f'under "{_heading_of(group)}", which is marked as finished')
        elif state == "done" and any(mark.state == "open" for mark in marks):
            self.leave_out(node, "marked as finished, with open boxes inside")
        elif state == "skipped":
            self.leave_out(node, "optional or skipped")
        headings = [above.title for above in node.above() if above is not self.outline.title]
        last = node.end
        while last > node.row.number and not self.outline.rows[last - 1].text.strip(" \t-"):
            last -= 1
        return Task(
            title=node.title,
            state=state,
            marks=marks,
            section=" > ".join(title[:200] for title in reversed(headings)),
            line=node.row.number,
            last_line=last,
            start=node.row.start,
            end=self.outline.offset(node.end),
        )

    def leave_out(self, node: Node, what: str) -> None:
        self.left_out.setdefault(what, LeftOut(what, node.row.number, 0)).count += 1

    def marks(self, node: Node) -> list[Mark]:
        """Its own, then those of its parts, but for optional ones."""
        found = self._own_marks(node)
        for child in node.children:
            if not child.is_optional:
                found += [mark for mark in self._boxes(child) if mark.state != "skipped"]
        return found

    def _own_marks(self, node: Node) -> list[Mark]:
        own = [node.box, node.status, node.sign]
        own += [echo.box for echo in self.choice.echoes.get(node, [])]
        if node.kind == "heading" and node.label:
            own.append(self.in_tables.get(node.label.key))
        return list(filter(None, own))

    def _boxes(self, node: Node) -> list[Mark]:
        found = []
        if node.box:
            found.append(node.box)
        for child in node.children:
            if not child.is_optional:
                found += self._boxes(child)
        return found

    def state(self, node: Node, marks: list[Mark]) -> State:
        own = self._own_marks(node)
        states = {mark.state for mark in own}
        if "done" in states:
            return "done"
        if "skipped" in states or node.is_optional or self._is_dashed(node):
            return "skipped"
        if node.box or node.status:
            return "open"
        parts = marks[len(own) :]
        if parts and all(mark.state == "done" for mark in parts):
            return "done"
        return "open"

    def _is_dashed(self, node: Node) -> bool:
        return self.skips_dashes and doubts.is_dashed(self.outline, node)

    def _is_finished_group(self, node: Node) -> bool:
        """Where some of its boxes are ticked they are being kept, and the others are open whatever it says."""
        if node not in self._finished:
            says = {mark.state for mark in (node.status, node.sign) if mark}
            is_adorned = not node.label and bool(re.match(rf"[#*\s]*{wording.TICK}", node.row.text))
            is_named = node.level < LEAD_IN and titles.section_of(node.title) == "done"
            is_finished = is_named or ("done" in says and not is_adorned)
            self._finished[node] = is_finished and all(mark.state != "done" for mark in self._boxes(node))
        return self._finished[node]
