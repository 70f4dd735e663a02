"""The words of a step, reduced so that tense, filler and the commonest synonyms make no difference."""

from __future__ import annotations

import re
import unicodedata

from continuity.bundle.markdown import CJK, pattern_for

# The first word of a row stands for the rest. Irregular past tenses are listed, as no suffix rule finds them.
_VERBS = (
    "add create implement introduce write wrote written build built make made "
    "添加 新增 增加 实现 编写 创建 补充 加上 补上",
    "fix repair resolve correct address 修复 修正 解决 修好",
    "update change modify revise refresh adjust edit 更新 修改 调整",
    "remove delete drop 删除 移除 去掉 删掉",
    "run ran execute rerun 运行 执行 跑",
    "check verify confirm ensure validate 检查 验证 确认 核对",
    "investigate research explore diagnose debug 调研 排查 调查",
    "upgrade bump 升级",
    "migrate move port convert 迁移",
    "refactor restructure rework rewrite rewrote rewritten 重构 重写",
    "deploy ship 部署 上线",
    "release publish 发布",
    "enable 启用 开启",
    "disable 禁用 关闭",
    "review 评审 审查",
    "revert 回滚",
)
_OTHERS = (
    "doc document documentation 文档",
    "test 测试",
    "config configure configuration 配置",
    "database db 数据库",
    "send sent",
    "find found",
    "keep kept",
    "take took",
    "get got",
    "finish continue resume remaining rest still 继续 剩余 剩下 其余",
    "partly partial partially half halfway wip started start began begun tried attempted looked needs unfinished "
    "部分 开始 尝试 一半",
    "not never cannot yet todo pending blocked next will later 下一步 稍后 未 尚未 没有 还没 不要",
    "plan 计划",
)
_FILLER = (
    "the an to of in on at for from with by into and or so that this these those it its is are was were be been has "
    "have had now then also as all any each every we i our should must please do does did done "
    "complete completed successfully up out via using everywhere full whole entire "
    "已经 已完成 完成 完毕 进行 一下 所有 全部 现在 然后 以及 的 了 已 把 将 和 与 及 并 在 对 为 给 到 中 里"
)
_ENDING = re.compile(r"(?<=[a-z]{2})(?:ations?|ing|ed|(?<![su])s)$")
_CLAUSE_END = re.compile(r"[,;:.](?:\s|$)|\s[-–—(]|[\n。—]|\s(?:so|because|using|by|which|since)\s")


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    stem = _ENDING.sub("", word)
    if len(stem) < 3:
        return word.removesuffix("ing").removesuffix("d").removesuffix("s").removesuffix("e") or word
    stem = re.sub("(?:ate?|e)$", "", stem) or stem
    stem = re.sub("y$", "i", stem)
    return re.sub(r"(.)\1$", r"\1", stem)


def _meanings() -> dict[str, str]:
    meanings = {}
    for row in (*_VERBS, *_OTHERS):
        synonyms = row.split()
        for word in synonyms:
            meanings[_stem(word)] = synonyms[0]
    return meanings


_MEANINGS = _meanings()
_FILLERS = frozenset(_FILLER.split())
VERBS = frozenset(row.split()[0] for row in _VERBS)
# Chinese has no spaces: the words above are found first, and any other character stands alone.
_CHINESE = sorted((word for word in (*_MEANINGS, *_FILLERS) if not word.isascii()), key=len, reverse=True)
_WORD = rf"{'|'.join(_CHINESE)}|[{CJK}]|\d+(?:\.\d+)+|[^\W{CJK}]+[+#]*"


def words(text: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"n['’]t\b", " not", text)
    text = re.sub(r"['’]s\b", "", text)
    text = re.sub(r"\bv(?=\d)", "", text)
    text = re.sub(r"(?<!\S)a (?=\S)", "", text)  # the article, unlike "Plan A" and "a.py"
    text = re.sub(r"(?<=\d)(?=[a-z]\b)", " ", text)  # "S1a" is a part of "S1"
    found = []
    for typed in pattern_for(text, _WORD).findall(text):
        word = typed.casefold().strip("_")
        if not word or word in _FILLERS:
            continue
        stem = _stem(word)
        found.append(_MEANINGS.get(stem, stem))
    return tuple(found)


def headline(text: str) -> str:
    """The first clause. What follows it is detail, which a rewording may leave out."""
    return _CLAUSE_END.split(unicodedata.normalize("NFKC", text).replace(",", ", "), maxsplit=1)[0]


def weight(word: str) -> float:
    """A Chinese character is about half a word."""
    if len(word) == 1 and not word.isascii():
        return 0.5
    return 1
