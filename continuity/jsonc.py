"""JSON with comments, as some hosts' settings are written."""

from __future__ import annotations

import re

_STRING_OR_COMMENT = r'(?s)"(?:[^"\\]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)'


def without_comments(text: str) -> str:
    """With blanks in their place, so that positions hold for both texts."""
    return re.sub(_STRING_OR_COMMENT, _blanked, text)


def _blanked(match: re.Match[str]) -> str:
    piece = match[0]
    is_unclosed = piece.startswith("/*") and not piece[2:].endswith("*/")
    if piece.startswith('"') or is_unclosed:
        return piece
    return re.sub(r"[^\r\n]", " ", piece)
