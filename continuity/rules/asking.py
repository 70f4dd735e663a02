"""Whether some words ask a question."""

from __future__ import annotations

import re

from continuity.text import size

_MERE_SIGN_OFF = 25  # bytes, as in "The bundle is updated."
_MARKS = ("?", "？")
_ENDS_SENTENCE = r"[?？][)）\"'”*_`]*(?:\s|$)|？"
_PARAGRAPHS_FROM_END = 3  # a question is often followed by its options, and by a closing word


def is_question(last_words: str, *, is_blocked: bool, is_stuck: bool) -> bool:
    """Of a hop. Unless it stopped by itself with its step still open, "Shall I go on?" is mere politeness."""
    if is_blocked and size(last_words) > _MERE_SIGN_OFF:
        return True
    return (is_blocked or is_stuck) and _ends_by_asking(last_words)


def _ends_by_asking(message: str) -> bool:
    prose = "".join(message.split("```")[::2])
    paragraphs = [paragraph for paragraph in prose.split("\n\n") if paragraph.strip()]
    ending = "\n".join(paragraphs[-_PARAGRAPHS_FROM_END:])
    return bool(re.search(rf"\w[^\w\s]{{0,3}}(?:{_ENDS_SENTENCE})", re.sub(r"`[^`\n]*`", "code", ending)))


def is_side_question(message: str) -> bool:
    """One sentence that only wants to know. "Could you stop committing?" wants something done."""
    if not message.endswith(_MARKS) or any(end in message for end in (". ", "! ", "\n", "。", "！")):
        return False
    words = set(message.casefold().replace(",", " ").split())
    return words.isdisjoint(("you", "we", "please")) and not any(char in message for char in "你请别")
