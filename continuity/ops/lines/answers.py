"""A person's answers. The record says which are theirs, and each holds while it stands under Decisions."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from continuity.errors import Refused
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.store import sqlite
from continuity.store.rows import Answer


def new(project: Project, line: str, question: str, text: str) -> Answer:
    entry = phrase(project, "answer_alone", answer=flat(text))
    if question:
        entry = phrase(project, "answer_entry", question=flat(question), answer=flat(text))
    return Answer(line=line, time=time.time(), question=question, text=text, entry=entry)


def standing(project: Project, line: str, decisions: str) -> list[Answer]:
    """Oldest first. A row that was wrapped anew still counts."""
    if not decisions:
        return []
    given = []
    with suppress(sqlite.Error, Refused):  # a damaged database stops no reader
        given = project.db.answers.on_line(line)
    rows = "".join(f"{flat(row)}\n" for row in decisions.splitlines() if row.strip())
    by_entry = {answer.entry: answer for answer in given}
    return [answer for entry, answer in by_entry.items() if _ends_a_row(entry, rows)]


def _ends_a_row(entry: str, rows: str) -> bool:
    """An answer that something was added to, as "5" in "50", is another answer."""
    places = re.finditer(re.escape(entry), rows.replace("\n", " "))
    return any(rows[place.end()] == "\n" for place in places)


def without(decisions: str, answers: list[Answer]) -> str:
    entries = {answer.entry for answer in answers}
    rows = [row for row in decisions.split("\n") if row.removeprefix("- ") not in entries]
    return "\n".join(rows).strip()


def flat(text: str) -> str:
    return " ".join(text.split())
