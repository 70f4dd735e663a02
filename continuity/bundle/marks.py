"""The marks by which people say that a step is done, or that there is none.

A mark is a ticked box, a tick sign, strikethrough, or a word set apart by brackets, a colon or a dash. In doubt a step
stays open: showing a finished step again costs less than hiding an unfinished one.
"""

import re

_TICK = "[✅✔✓☑☒√]\ufe0f?"
_WORD = "(?i:done|completed?|finished)|已完成|完成|已做完"
_DETAIL = r"(?:\s*[,:，：]\s*[^()\[\]]{0,40}| (?:in|on|at|by) \S*\d[^()\[\]]{0,40}| \d[^()\[\]]{0,20})?"
_TAG = rf"(?:(?<![A-Za-z0-9_])[(\[]|[（【])(?:{_TICK} ?)?(?:{_WORD}){_DETAIL}[)\]）】]"  # unlike `call(done)`
_BOX = re.compile(r"(?:\[([\sxX✓✔√]?)\](?![(\[])|[☐⬜□]\ufe0f?)\s*")
_LEADING = re.compile(
    r"\**(?:"
    rf"{_TICK}(?: ?(?:{_WORD})[:：])?"
    rf"|{_TAG}"
    rf"|(?!Complete:|完成)(?:{_WORD})\**(?:[:：]| [-–—] )"
    r")(?:\*\*(?= ))?\s*"
)
_TRAILING = re.compile(
    "(?:"
    rf"\s*(?:[-–—] )?\**(?:{_TICK}(?: ?\**(?:{_WORD}))?|{_TAG})"
    rf"|(?:\s[-–—]+\s|\s?—+\s?)\**(?:{_WORD})"
    r"|(?P<colon>[:：]\s?)\**(?:DONE|COMPLETED?|已完成)"
    r")\**(?: ?[(（][^()（）]{0,60}[)）])?[.。!]?\**$"
)
# What comes before a mark that is only being talked about: "print a ✅", "rename it to [done]".
_MENTION = re.compile(
    r"(?:\b(?:an?|the|as|to|with|or|and|not|prints?|shows?|returns?|emits?)|→|[-=]>"
    r"|[改标变换写]成|[改设记置]为|显示|输出|部分|[未没不])$"
)
# What comes before a colon that gives a value: "set status: DONE".
_FIELD = re.compile(
    r"(?:\b(?:is|are|be|it|until|when|if|says?|status|state|result|output|message|label|value)|是否|确认|状态)$",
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
    box = _BOX.match(text)
    if box:
        return text[box.end() :]
    return text


def read(text: str) -> tuple[str, bool]:
    """A step's text without its marks, and whether they say done. Only its first line counts."""
    first, newline, more = text.partition("\n")
    done = False
    box = _BOX.match(first)
    if box:
        first = first[box.end() :]
        inside = box[1] or ""
        done = bool(inside.strip())
        if not done:
            return first + newline + more, False
    lead = _LEADING.match(first)
    if lead:
        first = first[lead.end() :] or first
        done = True
    tail = _TRAILING.search(first, max(0, len(first) - _END))
    if tail and not _is_mention(first, tail):
        first = first[: tail.start()] or first
        done = True
    struck = _STRUCK.match(first)
    if struck:
        remark = first[struck.end() :]
        first = f"{struck[1]} {remark}".strip()
        done = True
    return first + newline + more, done


def is_mark(text: str) -> bool:
    """A table cell or a group's title that says done and nothing else."""
    return len(text) < 40 and bool(_ALONE.fullmatch(text))


def is_tick(text: str) -> bool:
    """A mark that is more than a word."""
    return is_mark(text) and bool(re.search(rf"{_TICK}|\[[xX]\]", text))


def introduces_done(text: str) -> bool:
    """A line above a list, such as "Finished:". But "Complete:" is an order."""
    title = text.strip().strip("*:： ")
    if title == "Complete":
        return False
    return is_mark(title) or read(title)[1]


def is_none(text: str) -> bool:
    if not text:
        return True
    return len(text) < 40 and bool(_NONE.fullmatch(text))


def explains_none(text: str) -> bool:
    """As in "None. Waiting for review."""
    return bool(_NONE_BECAUSE.match(text[:80]))


def _is_mention(text: str, mark: re.Match[str]) -> bool:
    start = mark.start()
    before = text[max(0, start - 20) : start]
    if mark["colon"] and _FIELD.search(before):
        return True
    dashed = mark[0].lstrip().startswith(("-", "–", "—"))
    return not dashed and bool(_MENTION.search(before))
