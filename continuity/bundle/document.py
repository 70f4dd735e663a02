"""The text of a bundle: read as people type it, and rewritten by editing its own lines.

Everything here is pure. A failure is a `Refused` whose message starts `ORIGIN:LINE:`.
"""

from continuity.bundle.carrying import carry_over
from continuity.bundle.checks import validate
from continuity.bundle.editing import take_closing_note, update, with_entries, with_stamp, with_steps, with_text
from continuity.bundle.reading import parse

__all__ = [
    "carry_over",
    "parse",
    "take_closing_note",
    "update",
    "validate",
    "with_entries",
    "with_stamp",
    "with_steps",
    "with_text",
]
