"""Whether some words ask a question."""

from __future__ import annotations

import re

from continuity.text import size

_MERE_SIGN_OFF = 25  # bytes, as in "The bundle is updated."
_MARKS = ("?", "？")
_ENDS_SENTENCE = r"[?？][)）\"'”*_`]*(?:\s|$|[^\x00-\x7f])|？"
_ASKS_TO_CHOOSE = r"(?i)please (?:confirm|choose|decide|clarify)|(?:let me know|tell me) wh|请你?(?:确认|选择|决定)"
_OPTION = r"\s*(?:[-*•]|\(?\w[.)、])"
_WANTS_TO_KNOW = r"(?i)\b(?:what|why|how|where|which|who|when)\b|什么|怎么|如何|多少|哪"
_WANTS_DONE = r"(?i)\b(?:you|we|please|not|never|instead|about|ok|okay)\b|n['’]t\b|[你请别不]"
_PARAGRAPHS_FROM_END = 3  # besides its options, a question is often followed by a closing word


def is_question(last_words: str, *, is_blocked: bool, is_stuck: bool) -> bool:
    """Of a hop. Unless it stopped by itself with its step still open, "Shall I go on?" is mere politeness."""
    if is_blocked and size(last_words) > _MERE_SIGN_OFF:
        return True
    return (is_blocked or is_stuck) and _ends_by_asking(last_words)


def _ends_by_asking(message: str) -> bool:
    prose = "".join(message.split("```")[::2])
    paragraphs = [paragraph for paragraph in prose.split("\n\n") if paragraph.strip()]
    remarks = [at for at, paragraph in enumerate(paragraphs) if not re.match(_OPTION, paragraph)]
    start = min(remarks[-_PARAGRAPHS_FROM_END:], default=0)
    ending = re.sub(r"`[^`\n]*`", "code", "\n".join(paragraphs[start:]))
    if re.search(_ASKS_TO_CHOOSE, ending):
        return True
    return bool(re.search(rf"\w[^\w\s]{{0,3}}(?:{_ENDS_SENTENCE})", ending))


def is_side_question(message: str) -> bool:
    """One sentence that only wants to know. "Could you stop committing?" wants something done."""
    if not message.endswith(_MARKS) or any(end in message for end in (". ", "! ", "\n", "。", "！")):
        return False
    return bool(re.search(_WANTS_TO_KNOW, message)) and not re.search(_WANTS_DONE, message)
