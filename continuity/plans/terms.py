"""What a Markdown plan says of the whole: its goal, its constraints and its check."""

from __future__ import annotations

import re
import textwrap

from continuity.bundle import titles
from continuity.bundle.markdown import RULE, without_bullet
from continuity.plans import wording
from continuity.plans.outline import LEAD_IN, Node, Outline
from continuity.plans.scanning import Row, is_fence
from continuity.plans.values import Plan

_FIELD = re.compile(r"[\s>*_#-]*+([^\W_][^:：*_]{0,30})[*_]*[:：][*_\s]*(.+)")
_COMMANDS = re.compile(r"(?:validation|verification|verify|test|check) commands?|(?:验证|测试|检查)命令")
_CHECK_FIELD = re.compile(r"check|verify|tests?|validation|verification")
_ONE_COMMAND = re.compile(r"(?:[^`:]{1,30}: *)?`([^`]+)`[^`]*")
_LONGEST = 4000


def fill(plan: Plan, outline: Outline, tasks: list[Node]) -> None:
    own = set(tasks)
    general = []  # the headings that belong to no task or phase
    for node in outline.nodes:
        if node.kind == "heading" and not any(_is_part(each, own) for each in [node, *node.above()]):
            general.append(node)
    first = min(node.row.number for node in [*tasks, *outline.nodes] if _is_part(node, own))
    preamble = outline.rows[: first - 1]
    plan.goal = _goal(outline, general, preamble)[:_LONGEST]
    plan.check = _check(outline, general, preamble)
    for node in general:
        if titles.section_of(re.sub(r"(?i)^global ", "", node.title)) == "constraints":
            plan.constraints = _prose(_body(outline, node))
            break


def _is_part(node: Node, tasks: set[Node]) -> bool:
    return node in tasks or bool(node.kind == "heading" and node.label and node.label.series)


def _goal(outline: Outline, general: list[Node], preamble: list[Row]) -> str:
    for at, row in enumerate(preamble):
        field = _FIELD.match(row.text)
        if field and not row.fence and wording.heads_goal(field[1]):
            return " ".join([field[2].strip(), *_rest_of_paragraph(preamble[at + 1 :])])
    for node in general:
        is_early = node.level < LEAD_IN or node.row.number <= len(preamble)
        if is_early and wording.heads_goal(node.title):
            said = _prose(_body(outline, node))
            if said and not any(below.box for below in node.below()):
                return said
    for node in general:
        if node.level == 1 and node.row.number <= len(preamble):
            if wording.fits_any_plan(node.title):
                break
            return node.title
    return ""


def _rest_of_paragraph(rows: list[Row]) -> list[str]:
    found = []
    for row in rows:
        text = row.text.strip(" \t>")
        if not text or row.fence or text[0] in "#*-|=" or _FIELD.match(text):
            break
        found.append(text)
    return found


def _check(outline: Outline, general: list[Node], preamble: list[Row]) -> str:
    for node in general:
        if _COMMANDS.fullmatch(titles.fold(node.title)):
            return _commands(outline.rows[node.row.number : node.end])
    for row in preamble:
        field = _FIELD.match(row.text)
        if field is None or row.fence:
            continue
        name = titles.fold(field[1])
        command = re.fullmatch(r"`([^`]+)`\.?", field[2].strip())
        if command and (_COMMANDS.fullmatch(name) or _CHECK_FIELD.fullmatch(name)):
            return command[1]
    return ""


def _commands(rows: list[Row]) -> str:
    """Its first block of code, or else the command in each item."""
    code = [row for row in rows if row.fence]
    if code:
        block = [row.text for row in code if row.fence == code[0].fence and not is_fence(row)]
        lines = textwrap.dedent("\n".join(block)).split("\n")
        return "\n".join(line.removeprefix("$ ") for line in lines if line.strip() and not line.startswith("#"))
    commands = []
    for row in rows:
        text = without_bullet(row.text).strip()
        command = _ONE_COMMAND.fullmatch(text)
        if command and (text != row.text.strip() or text.startswith("`")):
            commands.append(command[1])
    return "\n".join(commands)


def _body(outline: Outline, node: Node) -> list[Row]:
    """Down to the next heading."""
    end = node.end
    for child in node.children:
        if child.kind == "heading" and child.level < LEAD_IN:
            end = child.row.number - 1
            break
    return outline.rows[node.row.number : end]


def _prose(rows: list[Row]) -> str:
    return "\n".join(row.text.rstrip() for row in rows if not RULE.match(row.text)).strip()
