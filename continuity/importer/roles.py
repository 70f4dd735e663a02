"""What other tools' headings mean. Looser than a bundle's own names, since the user is shown the mapping."""

import re

from continuity.bundle import marks, titles

_ROLES = {
    "next": r"\bnext (?:steps?|actions?|tasks?|priorit|moves?)|\b(?:do|done|for the|for) next\b|^next session"
    r"|\bwhat(?:s| is| remains)? (?:left|next|remains|remaining)\b|\b(?:left|still) to do\b|\bto be done\b"
    r"|^follow ?ups?\b"
    r"|\b(?:remaining|pending|outstanding|unfinished|incomplete|open) (?:work|tasks?|items?|steps?|todos?|actions?)\b"
    r"|\bwork (?:remaining|left)\b|^(?:pending|outstanding|unfinished|not (?:yet )?done|in progress)$|\baction items\b"
    r"|\btodos?$|^todos?\b|下一步|[后後][续續](?:顺序|工作|任务|计划|事项|行动|安排|建议|$)|待[办辦做]|待完成|待处理|未完成"
    r"|剩[余餘](?:工作|任务|事项)|接下来|遗留(?:事项|任务|工作)|下次(?:继续|要做)|^进行中$",
    "goal": r"^(?:original|primary|project|session|task|user|users) (?:goal|objective|request|intent)s?\b"
    r"|^(?:original|current) task$|^what we(?:re| are) (?:trying to do|building)$"
    r"|^(?:项目|本次|核心|最终|原始)目标$|^当前任务$",
    "constraints": r"\bconstraints\b|^(?:\w+ )?rules(?: reminder)?$|约束|硬性要求|^禁止事项$",
    "dead_ends": r"\bdead ends?\b|\b(?:didnt|did not|doesnt) work\b|\bfailed (?:approaches|attempts)\b|踩.?坑|踩过的坑"
    r"|失败的?(?:方案|尝试)",
    "decisions": r"^(?:key |important |technical |architecture |architectural )?decisions"
    r"(?: made| taken| and rationale|$)|^(?:关键|重要|技术|设计|已定|已确认的?)决[策定]",
    "done": r"^what (?:was|weve|we|i|has been|got) (?:done|did|completed|accomplished|shipped)\b|^what shipped\b"
    r"|^(?:completed|accomplished|done) (?:this|in this|today|tasks|items)\b|^accomplish"
    r"|^(?:本次|本轮)?已完成|^本[次轮]完成",
}
# In a title, unlike in a step, a shouted last word is a mark: "Follow-ups ALL DONE".
_FINISHED = re.compile(r"(?<!NOT)(?<!YET)(?<! BE)[\s，]\**(?:DONE|COMPLETED?|已完成)\W*$")
_PAST = re.compile(
    r"[(\[（—–:-]\s*(?:archived?|superseded|obsolete|outdated|stale|old)\s*(?:$|[)\]）—–,-]|by\b)"
    r"|^\W*(?:archived?|superseded|obsolete|outdated|history|changelog)\s*(?:$|[:(\]—–-])"
    r"|\b(?:previous|prior|earlier|older|old|past|archived) (?:session|handoff|entr|next|todo|notes)"
    r"|已归档|已过[时期]|已废弃|已作废|^\W*(?:历史|归档)(?:$|[（(:：]|记录|交接|会话|待办)",
    re.IGNORECASE,
)


def role_of(title: str) -> str:
    """The bundle's section for what stands under a title, or ""."""
    if len(title) > 120:
        return ""
    role = titles.section_begun_by(title) or _loose_role(titles.fold(title))
    if role == "closing_note":
        return ""
    _, marked_done = marks.read(title)
    if role == "next" and (marked_done or _FINISHED.search(title)):
        return ""
    return role


def _loose_role(words: str) -> str:
    for role, pattern in _ROLES.items():
        if re.search(pattern, words):
            return role
    return ""


def label_role(title: str) -> str:
    """Sentences hold colons too, so a label must be short."""
    longest = 12
    if title.isascii():
        longest = 24
    if len(title) > longest:
        return ""
    return role_of(title)


def is_past(title: str) -> bool:
    return bool(_PAST.search(title[:200]))


def is_immediate(title: str) -> bool:
    """`<next_action>` comes before `<remaining_work>`, wherever it stands."""
    return bool(re.search(r"\bnext\b|immediate|下一步", titles.fold(title)))
