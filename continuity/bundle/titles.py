"""What the known sections are called. The first name in each language is the one we write."""

import re
import unicodedata

_NAMES = {
    "goal": (
        "Goal, goals, the goal, objective, objectives, aim, mission, current goal, main goal, overall goal",
        "目标, 目標, 任务目标, 当前目标, 总目标, 总体目标, 工作目标, 目的",
    ),
    "constraints": (
        "Constraints, constraint, rules, ground rules, restrictions, guardrails, key constraints, hard constraints",
        "约束, 約束, 约束条件, 限制, 限制条件, 硬约束, 规则, 红线",
    ),
    "next": (
        "Next, next step, next steps, next action, next actions, next up, up next, what's next, todo, todos, to do, "
        "to dos, todo list, steps, open steps, remaining, remaining work, remaining steps, remaining tasks, "
        "what's left",
        "下一步, 下一步计划, 下一步行动, 下一步工作, 下一步骤, 后续步骤, 後續步驟, 接下来, 待办, 待辦, 待办事项, "
        "未完成, 待完成, 剩余工作",
    ),
    "done": (
        "Done, completed, finished, done so far, work done, completed work, work completed, completed steps, "
        "what's done, what was done",
        "已完成, 完成, 已完成工作, 已完成的工作, 已完成事项, 已做",
    ),
    "dropped": (
        "Dropped, dropped steps, steps dropped, abandoned steps, cancelled steps, canceled steps, removed steps, "
        "skipped steps, no longer needed, won't do",
        "已放弃, 已放棄, 放弃, 放弃的步骤, 已放弃的步骤, 已取消, 取消的步骤, 已丢弃, 不再需要",
    ),
    "decisions": (
        "Decisions, decision, decisions made, key decisions, design decisions, decision log",
        "决策, 決策, 决定, 決定, 关键决策, 已做决定, 已定决策, 决策记录",
    ),
    "dead_ends": (
        "Dead ends, dead end, deadends, failed approaches, failed attempts, what didn't work, what did not work, "
        "what failed, tried and failed",
        "死胡同, 弯路, 走过的弯路, 失败尝试, 失败的尝试, 死路, 走不通的路, 踩过的坑, 踩坑, 踩坑记录",
    ),
    "closing_note": (
        "Closing note, closing notes, final note, final notes, handoff note",
        "收尾备注, 收尾说明, 收尾笔记, 收尾记录, 收尾便签, 收尾留言, 结束语, 结语, 交接备注",
    ),
}
ORDER = tuple(_NAMES)
_LONGEST = 120
_NUMBERING = re.compile(r"^[\W_]*(?:[\d.]+\W*|(?:[ivx]{1,4}|[a-z]|[一二三四五六七八九十]{1,3})[.)、]\s*)")
_ASIDE = re.compile(r"(?<=\w)[\s*]*\([^()]*\)|\{#[\w-]+\}")


def fold(title: str) -> str:
    """A title's words, without case, numbering, emoji, punctuation or a remark in brackets."""
    title = unicodedata.normalize("NFKC", title[:_LONGEST])
    title = _NUMBERING.sub("", title.casefold())
    title = _ASIDE.sub(" ", title)
    title = re.sub("['’]", "", title)
    return " ".join(re.findall(r"[^\W_]+", title))


def _sections() -> dict[str, str]:
    sections = {}
    for section, languages in _NAMES.items():
        for name in ", ".join(languages).split(", "):
            sections[fold(name)] = section
    return sections


_SECTIONS = _sections()


def section_of(title: str) -> str:
    """The known section that a title names, also in two languages at once (`Goal / 目标`); else ""."""
    if len(title) > _LONGEST:
        return ""
    words = fold(title)
    if words in _SECTIONS or words.isascii():
        return _SECTIONS.get(words, "")
    halves = re.findall(r"[a-z][a-z ]*|[^a-z ]+", words)
    named = {_SECTIONS.get(half.strip(), "") for half in halves}
    if len(named) == 1:
        return named.pop()
    return ""


def section_begun_by(title: str) -> str:
    """Like `section_of`, but for Dropped: as a label or sub-heading inside Next it must not take open steps away."""
    section = section_of(title)
    if section == "dropped":
        return ""
    return section


def title_of(section: str, language: str) -> str:
    english, chinese = _NAMES[section]
    if language == "zh":
        return chinese.partition(",")[0]
    return english.partition(",")[0]
