"""The marks by which people say that a step is done, or that there is none.

In doubt a step stays open: showing a finished step again costs less than hiding an unfinished one.
"""

import re

_TICK = "[✅✔✓☑☒√]\ufe0f?"
_WORD = "(?i:done|completed?|finished)|已完成|完成|已做完"
_DETAIL = r"(?:\s*[,:，：]\s*[^()\[\]]{0,40}| (?:in|on|at|by) \S*\d[^()\[\]]{0,40}| \d[^()\[\]]{0,20})?"
_TAG = rf"[(\[（【](?:{_TICK} ?)?(?:{_WORD}){_DETAIL}[)\]）】]"
_SHOUT = "DONE|COMPLETED?|已完成"
_BOX = re.compile(r"(?:\[([ xX✓✔√]?)\](?![(\[])|[☐⬜□]\ufe0f?)\s*")
_LEADING = re.compile(
    rf"\**(?:{_TICK}(?: ?(?:{_WORD})[:：])?|{_TAG}|(?!Complete:|完成)(?:{_WORD})\**(?:[:：]| [-–—] )"
    r"|(?:DONE|已完成)\**(?: |$))(?:\*\*(?= ))?\s*"
)
_TRAILING = re.compile(
    rf"(?:\s*(?:[-–—] )?\**(?:{_TICK}(?: ?\**(?:{_WORD}))?|{_TAG})|(?:\s[-–—]+\s|\s?[—→]+\s?)\**(?:{_WORD})"
    rf"|(?P<loose>[\s，]|[:：]\s?)\**(?:{_SHOUT}))\**(?: ?[(（][^()（）]{{0,60}}[)）])?[.。!]?\**$"
)
# What comes before a mark that is only being talked about: "mark it as DONE", "print a ✅".
_MENTION = re.compile(
    r"\b(?:an?|the|as|to|with|or|and|not|prints?|shows?|returns?)$|(?:[改标变换写]成|[改设记置]为|显示|部分|[未没不])$"
)
_HEDGE = re.compile(
    r"(?:\b(?:not|is|are|be|it|until|when|if|almost|nearly|half|partially|partly|mostly|says?|status)|n't|是否|确认)$",
    re.IGNORECASE,
)
_STRUCK = re.compile(r"~~((?:(?!~~).)+)~~\s*(?:$|[.。]$|(?=[-–—(（]))")
_ALONE = re.compile(rf"\W*?(?:{_TICK}|\[[xX]\]|{_WORD})(?: ?(?:{_WORD}))?\W*")
_NOTHING = (
    r"none|nothing(?: left| to do| left to do)?|n/a|nil|no (?:open |next |more )?steps|all done|无|無|暂无|没有了?"
)
_NONE = re.compile(rf"[\s(（\[*_]*(?:{_NOTHING}|全部完成|[-—])[\s)）\]*_.。!！]*", re.IGNORECASE)
_NONE_BECAUSE = re.compile(rf"[(（*_]*(?:{_NOTHING})[)）*_]*(?:[.,;:]\s|[。，；：（]|\s[-–—(]|—)", re.IGNORECASE)
_END = 120  # a mark is looked for this far from the end, which keeps long lines cheap


def without_box(text: str) -> str:
    return text[box.end() :] if (box := _BOX.match(text)) else text


def read(text: str) -> tuple[str, bool]:
    """A step's text without its marks, and whether they say done. Only its first line counts."""
    first, newline, more = text.partition("\n")
    done = False
    if box := _BOX.match(first):
        first, done = first[box.end() :], bool((box[1] or "").strip())
        if not done:
            return first + newline + more, False
    if lead := _LEADING.match(first):
        first, done = first[lead.end() :] or first, True
    tail = _TRAILING.search(first, max(0, len(first) - _END))
    if tail and not _is_mention(first, tail):
        first, done = first[: tail.start()] or first, True
    if struck := _STRUCK.match(first):
        first, done = f"{struck[1]} {first[struck.end() :]}".strip(), True
    return first + newline + more, done


def is_mark(text: str) -> bool:
    """A table cell or a group's title that says done and nothing else."""
    return len(text) < 40 and bool(_ALONE.fullmatch(text))


def is_none(text: str) -> bool:
    return not text or (len(text) < 40 and bool(_NONE.fullmatch(text)))


def explains_none(text: str) -> bool:
    """As in "None. Waiting for review."""
    return bool(_NONE_BECAUSE.match(text[:80]))


def _is_mention(text: str, mark: re.Match[str]) -> bool:
    before = text[max(0, mark.start() - 20) : mark.start()]
    if mark["loose"]:
        return bool(_MENTION.search(before) or _HEDGE.search(before))
    return bool(re.fullmatch(rf"\s*{_TICK}", mark[0]) and _MENTION.search(before))
