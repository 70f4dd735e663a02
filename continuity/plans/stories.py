"""Ralph's `prd.json`: a list of stories, each with `passes`."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from dataclasses import dataclass

from continuity.errors import Refused
from continuity.plans.values import Mark, Plan, Task
from continuity.structs import Json
from continuity.text import without_bom

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]')
_VALUE = re.compile(r"\s*:\s*(true|false)?")
_FLAGS = ("passes", "completed", "done")


@dataclass
class _Story:
    start: int
    end: int = 0
    flag: re.Match[str] | None = None  # its value is the first group


def read(text: str, origin: str) -> Plan:
    try:
        whole = json.loads(without_bom(text))
    except json.JSONDecodeError as error:
        message = f"{origin}:{error.lineno}: this is not valid JSON ({error.msg}). Mend it, and run this again."
        raise Refused("bad_json", message) from None
    except (ValueError, RecursionError):
        raise Refused("bad_json", f"{origin}:1: this JSON is too deep or too odd to read. Simplify it.") from None
    newlines = [found.start() for found in re.finditer("\n", text)]
    ranked = []
    for story in _stories(text):
        line = bisect_right(newlines, story.start) + 1
        fields = json.loads(text[story.start : story.end])
        if story.flag is None or story.flag[1] is None:
            fix = 'Give it `"passes": false` or `"passes": true`, and run this again.'
            raise Refused("unclear_plan", f"{origin}:{line}: this story does not say whether it is done. {fix}")
        mark = Mark(story.flag.start(1), story.flag.end(1), "open", "true", "false")
        if story.flag[1] == "true":
            mark.state = "done"
        title = _first_text(fields, "title", "name", "story", "description", "task", "id")
        if not title:
            raise Refused("unclear_plan", f'{origin}:{line}: this story has no "title". Add one, and run this again.')
        last_line = bisect_right(newlines, story.end - 1) + 1
        task = Task(" ".join(title.split()), mark.state, [mark], "", line, last_line, story.start, story.end)
        ranked.append((fields.get("priority"), task))
    if not ranked:
        fix = 'List them under "userStories", each with a "title" and "passes", and run this again.'
        raise Refused("no_task", f"{origin} has no story. {fix}")
    if all(isinstance(priority, int | float) for priority, _ in ranked):
        ranked.sort(key=lambda pair: pair[0])
    plan = Plan(tasks=[task for _, task in ranked], separator=",")
    if isinstance(whole, dict):
        plan.goal = _first_text(whole, "goal", "description", "overview", "title", "project", "name")
        plan.check = _check(whole)
    return plan


def _stories(text: str) -> list[_Story]:
    """The members of each list in which some object has a flag. A list inside one of those is part of it."""
    found: list[_Story] = []
    open_objects: list[_Story] = []
    members: list[list[_Story] | None] = []  # for each open bracket: a list's objects so far; None for an object
    for token in _TOKEN.finditer(text):
        if token[0] == "[":
            members.append([])
        elif token[0] == "{":
            open_objects.append(_Story(token.start()))
            if members and members[-1] is not None:
                members[-1].append(open_objects[-1])
            members.append(None)
        elif token[0] == "}":
            members.pop()
            open_objects.pop().end = token.end()
        elif token[0] == "]":
            listed = members.pop() or []
            if any(story.flag for story in listed):
                found = [story for story in found if story.start < listed[0].start] + listed
        elif token[0][1:-1] in _FLAGS and members and members[-1] is None:
            _note_flag(open_objects[-1], token)
    return found


def _note_flag(story: _Story, key: re.Match[str]) -> None:
    value = _VALUE.match(key.string, key.end())
    if value and (key[0] == '"passes"' or (value[1] and story.flag is None)):
        story.flag = value


def _first_text(fields: Json, *keys: str) -> str:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, str) and value.strip():
            return value.strip().encode(errors="replace").decode()
    return ""


def _check(whole: Json) -> str:
    gates = whole.get("qualityGates")
    if isinstance(gates, list) and all(isinstance(gate, str) for gate in gates):
        return "\n".join(gates)
    return _first_text(whole, "testCommand")
