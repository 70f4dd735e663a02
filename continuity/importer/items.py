"""What an item in a list of steps is, going by its own form."""

from __future__ import annotations

import re

from continuity.bundle import marks
from continuity.bundle.markdown import CJK

_COUNT = re.compile(
    r"(?:[^:：]{1,30}[:：]\s*)?(?:[~≈<>约]|about )?\s*\d[\d.,/%\s–-]*\+?"
    r"(?:of \d+)? ?(?:tasks?|items?|files?|tests?|steps?|hours?|days?|weeks?|min\w*|[个项条天]|小时)?(?: left)?\.?"
)
_QUESTION = re.compile(r"(?:(?:Q\d*|Question|UNCONFIRMED|问题)[:：] ?)?[^:：。—]*[?？](?: ?\([^()]*\))?")
_LINK = re.compile(r"(?:[\w ]{1,25}: )?(?:\[[^\[\]]*\]\([^()]*\)|<?https?://\S+)")
_REMARK = re.compile(r"\W*(?:status|owner|note|状态|负责人|备注|注)[:：].*|see:? \S+\.md\W*", re.IGNORECASE)
_BLOCKER = re.compile(r"\W*(?:blockers?|blocked(?: on| by)?|阻塞)[:：]", re.IGNORECASE)
# Marks that a bundle would leave open, since it cannot show its user what it took.
_STRUCK_OFF = re.compile(r"~~[^~]{4,}~~\W*(?i:done|fixed|resolved|已)|(?:DONE|FIXED) |[^`]*\s[-–—] ✅")
_CHOICE = re.compile(
    r"\b(?:one of|either|options|choose|could|possible|potential)\b|^if you|任选|择一|可选", re.IGNORECASE
)
_OPTIONAL = re.compile(
    r"^[\W\d]*(?:optional(?:ly\b|[^\w\s]|\s[-–—(])|(?:later|future|some ?day|nice[- ]to[- ]have)\s*[:)\]]|可选|以后)"
    r"|[(（\[](?:optional|future(?: \w+)?|later|some ?day|nice[- ]to[- ]have|可选)[)）\]]",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"\W*(?:(?:nothing|none)\b(?! of\b)|no (?:\w+ ){0,2}(?:actions?|work|tasks?|steps?|items?|blockers?)\b"
    r"|(?:tbd|unconfirmed|n/a)\W*$|暂无|无(?:$|[。，（；]|待|阻))",
    re.IGNORECASE,
)
_WAITING = re.compile(r"\W*(?:await(?:ing)?|wait(?:ing)? (?:for|on)|blocked|等待|等用户)", re.IGNORECASE)
_REPORT = re.compile(
    r"\W*(?:[A-Z][a-z]+(?<!e)(?<!mb)ed (?:the|an?|all|to|and|in|on|with|`)|(?:Added|Fixed|Updated|Implemented) |已)"
    r"|(?![^.;:]*\b(?i:that|until|if|when|once|whether|ensure|verify|confirm|check|sure|mark|after)\b)"
    r"[^.;:—]{0,80}\b(?:(?:is|are) (?:now |fully )?|ha(?:s|ve) been |(?<=\w ))"
    r"(?:complete[d]?|done|finished|implemented|ready|working|up-to-date)(?:$|[.;,]| [-–—(])"
)
_OPTION = re.compile(r"\W*(?:option|alternative|path|choice|方案|选项) ?(?:[A-Z]|\d|[一二三])(?![a-z])", re.IGNORECASE)
_WORD = re.compile(rf"[a-z0-9_]{{3,}}|\d|[{CJK}]{{2}}")
_FILLERS = frozenset(("the", "and", "for", "with", "from"))
_SEEN = 300  # characters of an item that say what it is


def is_no_step(text: str) -> bool:
    """A count, a question, a bare link, an idea for some day, or word that there is nothing."""
    first = _opening(text)
    if _OPTIONAL.search(first) or says_nothing(text):
        return True
    if "\n" in text and _has_list(text):
        return False
    whole = " ".join(_plain(text).split())
    return any(pattern.fullmatch(whole) for pattern in (_COUNT, _QUESTION, _LINK, _REMARK))


def says_nothing(text: str) -> bool:
    first = _opening(text)
    return marks.is_none(first) or bool(_NOTHING.match(first))


def is_struck_off(text: str) -> bool:
    return bool(_STRUCK_OFF.match(_opening(text)))


def is_blocker(text: str) -> bool:
    return bool(_BLOCKER.match(_opening(text)))


def offers_choice(lead_in: str) -> bool:
    return bool(_CHOICE.search(_opening(lead_in)))


def is_waiting(text: str) -> bool:
    return bool(_WAITING.match(_opening(text)))


def is_report(text: str) -> bool:
    """It reads as what has happened, and not as what to do."""
    return bool(_REPORT.match(_opening(text)))


def is_option(text: str) -> bool:
    return bool(_OPTION.match(_opening(text)))


def share_in(step: str, other: str) -> float:
    """How much of a step's wording another text repeats."""
    words = _words(_opening(step))
    if not words:
        return 0
    return len(words & _words(other)) / len(words)


def _words(text: str) -> set[str]:
    text = text.casefold()
    return set(_WORD.findall(f"{text} {re.sub(f'(?<![{CJK}])[{CJK}]', ' ', text)}")) - _FILLERS


def _has_list(text: str) -> bool:
    return bool(re.search(r"\n\s*(?:[-*+]|\d+\.) ", text))


def _plain(text: str) -> str:
    return text[:_SEEN].replace("**", "").strip()


def _opening(text: str) -> str:
    return _plain(text).partition("\n")[0]
