"""A handoff that an encoding has already reduced to question marks would replace the only good copy."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.system import streams


def refuse(text: str, origin: str, sealed: str = "") -> None:
    """Unless they stand in the `sealed` version too."""
    row = streams.row_that_lost_characters(text)
    if row and text.split("\n")[row - 1].strip() not in sealed:
        raise Refused(
            "lost_characters",
            f"{origin}:{row}: characters have been turned into question marks, as Windows PowerShell does in a pipe "
            "and in `Set-Content`. Write the text again, after `$OutputEncoding = [Text.UTF8Encoding]::new($false)` or "
            "with `-Encoding utf8`. If the marks are meant, put them in backticks.",
        )
