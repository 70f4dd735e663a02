"""Making a line's and its automations' texts fit to show."""

from __future__ import annotations

from continuity.ops.automations import status
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store.rows import Automation

_HELD_BACK = "[held back]"
_TEXTS = ("reason", "remark", "unchecked_because", "commit_refusal")
_LISTS = ("closed_steps", "reopened_steps", "dropped_steps", "tried")


def text(redactor: Redactor, line: str, words: str) -> str:
    if not words:
        return words
    if redactor.summary(line).error:  # nobody knows which of the line's words were taken back
        return _HELD_BACK
    return redactor.text(line, words)


def quotation(redactor: Redactor, line: str, words: str) -> str:
    """For what was cut short before it was stored."""
    return redactor.quotation(text(redactor, line, words))


def automation(project: Project, redactor: Redactor, stored: Automation) -> Automation:
    """As it stands. Of its steps it keeps only the one that it was given."""
    line = stored.line
    fields = dict(vars(status.as_it_stands(project, stored)))
    fields["steps"] = stored.steps[:1]
    for key in _TEXTS:
        fields[key] = text(redactor, line, fields.get(key, ""))
    for key in ("steps", *_LISTS):
        fields[key] = tuple(text(redactor, line, words) for words in fields.get(key, ()))
    return Automation(**fields)
