"""Telling what a person wrote from what they pasted: logs, code, images, and prompts of ours."""

from __future__ import annotations

import re
from itertools import groupby

from continuity.text import counted

_ROWS_AT_EACH_END = 1000
_FEWEST_PASTED = 4  # rows; a shorter snippet is part of what they are saying
_MOST_TYPED_ROWS = 12  # of paths, figures or code, which have a log's shape
_MOST_TYPED_CHARACTERS = 600
_LONGEST_GAP = 2  # rows of prose that a log may hold in a row
_FEWEST_OF_TEMPLATE = 3
_LOOKED_AT = 300  # characters of a row
_LONGEST_WORD = 400
_ITEM = r"\s*(?:[-*•]\s|[(（]?\d{1,2}[.)、）](?!\d)|\(?[a-z][.)]\s)"
_SENTENCE_ENDS = tuple(":.!?")
_PUNCTUATION = ".,;:!?\"'()*`"
_LEVELS = frozenset(("TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "FAIL", "FAILED", "PASSED", "E"))


def without_pastes(text: str) -> str:
    """A mark stands in place of each. What is left is word for word."""
    if "base64," in text:
        text = re.sub(r"data:[\w/+.-]{1,60};base64,[\w+/=]+", "[image]", text)
    rows = text.splitlines()
    pasted = _pasted(rows[:_ROWS_AT_EACH_END])
    rest = rows[_ROWS_AT_EACH_END:]
    pasted += [True] * (len(rest) - _ROWS_AT_EACH_END)  # nobody types so many
    pasted += _pasted(rest[-_ROWS_AT_EACH_END:])
    kept = []
    for is_pasted, run in groupby(zip(rows, pasted, strict=True), key=lambda pair: pair[1]):
        texts = [row for row, _ in run]
        if is_pasted:
            kept.append(f"[{counted(len(texts), 'pasted line')}]")
        else:
            kept += map(_without_blobs, texts)
    return "\n".join(kept)


def _pasted(rows: list[str]) -> list[bool]:
    found = [False] * len(rows)
    for run in (*_fenced(rows), *_logs(rows)):
        if _is_paste(rows[run.start : run.stop]):
            found[run.start : run.stop] = [True] * len(run)
    return found


def _is_paste(rows: list[str]) -> bool:
    """A lost correction costs more than a short paste, so shape alone condemns only what is long."""
    if len(rows) < _FEWEST_PASTED:
        return False
    if len(rows) > _MOST_TYPED_ROWS or sum(map(len, rows)) > _MOST_TYPED_CHARACTERS:
        return True
    return sum(map(_is_logged, rows)) > 1


def _fenced(rows: list[str]) -> list[range]:
    """With their fences."""
    fences = [at for at, row in enumerate(rows) if row.lstrip().startswith("```")]
    runs = [range(start, end + 1) for start, end in zip(fences[::2], fences[1::2], strict=False)]
    return [run for run in runs if len(run) >= _FEWEST_PASTED + 2]


def _logs(rows: list[str]) -> list[range]:
    """Each begins and ends with a row that is no prose."""
    groups: list[list[int]] = []
    gap = _LONGEST_GAP + 1
    for at, row in enumerate(rows):
        if _is_machines(row[:_LOOKED_AT]):
            if gap > _LONGEST_GAP:
                groups.append([])
            groups[-1].append(at)
            gap = 0
        elif row.strip() and _stands_apart(rows, at):
            gap = _LONGEST_GAP + 1
        elif row.strip():
            gap += 1
    return [_span(group) for group in groups if len(group) >= _FEWEST_PASTED]


def _span(group: list[int]) -> range:
    """A lone row at either end does not take along the prose beside it, which is likelier the person's."""
    if group[1] - group[0] > 1:
        group = group[1:]
    if group[-1] - group[-2] > 1:
        group = group[:-1]
    return range(group[0], group[-1] + 1)


def _stands_apart(rows: list[str], at: int) -> bool:
    """People leave an empty row around what they say between two pastes, or make it a sentence."""
    if rows[at].rstrip().endswith(_SENTENCE_ENDS) or _is_unspaced_prose(rows[at][:_LOOKED_AT]):
        return True
    neighbours = rows[max(0, at - 1) : at + 2]
    return not all(map(str.strip, neighbours))


def _is_logged(row: str) -> bool:
    """It begins with a level, a date or a time, or is a frame of a trace."""
    first = "".join(row.split(maxsplit=1)[:1]).strip("[]:")
    if first in _LEVELS or row.startswith("Traceback ("):
        return True
    if row[:1].isspace() and row.lstrip().startswith(("at ", 'File "')):
        return True
    return first[:2].isdecimal() and ":" in row[:25] and len(first) > 4


def _is_unspaced_prose(row: str) -> bool:
    """In such a script a few letters say much, beside names that are longer. Code is indented."""
    letters = sum(char >= "\u2e80" and char.isalpha() for char in row)
    if row[0].isspace():
        return letters > len(row) / 4
    return letters > 1


def _is_machines(row: str) -> bool:
    words = row.split()
    if not words or re.match(_ITEM, row) or words[0].startswith("```"):
        return False
    if _is_logged(row):
        return True
    if _is_unspaced_prose(row):
        return False
    plain = sum(word.strip(_PUNCTUATION).replace("'", "").isalpha() for word in words)
    if row[0].isspace():
        return plain < len(words)
    return plain < 0.6 * len(words)


def _without_blobs(row: str) -> str:
    if len(row) <= _LONGEST_WORD:
        return row
    return re.sub(rf"[!-~]{{{_LONGEST_WORD},}}", "[pasted data]", row)


def without_template(text: str, template: str) -> str:
    """Less the rows that are the template's, if enough are. What was typed after the end of such a row stays."""
    shapes = [row for row in template.splitlines() if row.partition("{")[0].strip()]
    rows = text.splitlines()
    if len(rows) > _ROWS_AT_EACH_END:
        return text
    rests = [_rest_of(row, shapes) for row in rows]
    if sum(rest != row for rest, row in zip(rests, rows, strict=True)) < _FEWEST_OF_TEMPLATE:
        return text
    return "\n".join(rest for rest, row in zip(rests, rows, strict=True) if rest or not row)


def _rest_of(row: str, shapes: list[str]) -> str:
    for shape in shapes:
        if not row.startswith(shape.partition("{")[0]):
            continue
        literals = [part.rpartition("}")[2] for part in shape.split("{")]
        # A row that begins only with a number could be anybody's.
        if any(len(literal) > len("1. ") and literal in row for literal in literals):
            if not literals[-1] or literals[-1] not in row:
                return ""
            return row.rpartition(literals[-1])[2].strip()
    return row
