"""The marks on one line of a plan: a box, a status, or a sign in the title."""

from __future__ import annotations

import re
from dataclasses import dataclass

from continuity.bundle import marks
from continuity.plans import wording
from continuity.plans.scanning import Row
from continuity.plans.values import Mark, State

_BOX = re.compile(r"(?:\*\*)?\\?\[([^\[\]\\]{0,14})\\?\](?![(:])")
_TICKED = re.compile(rf"[xX×√]|{wording.TICK}")
_BEGUN = frozenset("-~/>!?.*")
_EMPTY_SIGN = "[☐⬜□🔲]\ufe0f?"
_SIGN_AS_BOX = re.compile(rf"({_EMPTY_SIGN})|{wording.TICK}")
_SIGNS_AS_BOXES = re.compile(rf"(?m)^[-*+\d. \t\ufeff]*+{_EMPTY_SIGN}")
_STATUS = re.compile(
    r"[*_]*(?:status|状态|狀態|статус|estado)[*_]* ?[:：][\s*_`]*(?:\[ \] *|\[(?!x\]))?", re.IGNORECASE
)
_TAG = re.compile(r"\s*[`*]*([\[(（【])([^\[\]()（）【】]{1,40})[\])）】][`*]*$")
_TRAILING_TICK = re.compile(rf"\s*{wording.TICK}.{{0,40}}$")
_STRONG = re.compile(r"`[^`]*`|(\*\*)")
_TAIL = 80


@dataclass(slots=True)
class Marked:
    title: str = ""
    box: Mark | None = None
    status: Mark | None = None
    sign: Mark | None = None
    is_optional: bool = False


def uses_signs_for_boxes(text: str) -> bool:
    """Only beside an empty box is a tick sign a ticked one. Elsewhere it adorns any list."""
    return bool(_SIGNS_AS_BOXES.search(text))


def read(row: Row, start: int, has_signs: bool) -> Marked:
    marked = Marked()
    found = box(row, start, has_signs)
    if found:
        marked.box = found[0]
        start = found[1]
        marked.is_optional = bool(re.match(r"\\?\*(?:\s|\d)", row.text[start:]))
    title = row.text[start:].strip()
    if marked.is_optional:
        title = title.lstrip("\\*").strip()
    if row.text.lstrip().startswith("#"):
        title = re.sub(r"\s#+$", "", title)
    if marked.box is None:
        title = _without_signs(row, title, marked)
    elif marked.box.state == "open" and title.startswith("~~"):
        marked.box.state = "skipped"
    marked.title = " ".join(_STRONG.sub(_unless_strong, title).split())
    marked.is_optional = marked.is_optional or wording.is_optional(marked.title)
    return marked


def box(row: Row, start: int, has_signs: bool) -> tuple[Mark, int] | None:
    """Also where the text behind it begins."""
    sign = _SIGN_AS_BOX.match(row.text, start)
    if sign and has_signs:
        state: State = "done"
        if sign[1]:
            state = "open"
        return Mark(row.start + start, row.start + sign.end(), state, "✅", "⬜"), sign.end()
    found = _BOX.match(row.text, start)
    if found is None:
        return None
    inside = found[1].strip()
    mark = Mark(row.start + found.start(1), row.start + found.end(1), "open", "x", " ")
    if _TICKED.fullmatch(inside):
        mark.state = "done"
    elif inside and inside not in _BEGUN:
        worded = wording.state_of(inside)
        if worded is None:
            return None
        mark = _worded(row, found.start(1), found.end(1), worded)
    return mark, found.end()


def status_field(row: Row, start: int) -> Mark | None:
    """`**Status:** pending`."""
    field = _STATUS.match(row.text, start)
    if field is None:
        return None
    return status_at(row, field.end())


def status_at(row: Row, start: int) -> Mark | None:
    found = wording.state_at(row.text, start)
    if found is None:
        return None
    return _worded(row, start, found[1], found[0])


def _worded(row: Row, start: int, end: int, state: State) -> Mark:
    mark = Mark(row.start + start, row.start + end, state, "complete", "pending")
    if re.search("[\u4e00-\u9fff]", row.text[start:end]):
        mark.on = "已完成"
        mark.off = "未完成"
    return mark


def _without_signs(row: Row, title: str, marked: Marked) -> str:
    start = row.text.find(title)
    tag = _TAG.search(title, max(0, len(title) - _TAIL))
    if tag and tag.start():
        state = wording.state_of(tag[2])
        if state and (tag[1] == "[" or state != "done"):
            mark = _worded(row, start + tag.start(2), start + tag.end(2), state)
            if tag[1] == "[":
                marked.status = mark
            else:
                marked.sign = mark
            return title[: tag.start()]
    bare, is_done = marks.read(title)
    if not is_done and wording.label_of(title):
        bare, is_done = _without_remark(title)
    if is_done and wording.undecorated(bare):
        marked.sign = Mark(row.start + start, row.start + start + len(title), "done", title, bare)
        return bare
    return title


def _without_remark(title: str) -> tuple[str, bool]:
    """Behind a numbered title: `✅ since Monday`, `(COMPLETED - Feb 2026)`."""
    tail = max(1, len(title) - _TAIL)
    tick = _TRAILING_TICK.search(title, tail)
    if tick and not re.search(r"\b(?:an?|the|with|shows?|as)$", title[: tick.start()]):
        return title[: tick.start()], True
    tag = _TAG.search(title, tail)
    if tag and re.match(r"(?i)(?:completed?|done) [-–—\d]", tag[2]):
        return title[: tag.start()], True
    return title, False


def _unless_strong(found: re.Match[str]) -> str:
    """`src/**` is a path."""
    if found[1] and "/" not in found.string[max(0, found.start() - 1) : found.end() + 1]:
        return ""
    return found[0]
