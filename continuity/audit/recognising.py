"""Recognising anchors, delivered state, improvised prompts and loops in a transcript's words."""

from __future__ import annotations

import re

from continuity.hosts.values import Call
from continuity.rules import anchor, secrets
from continuity.shell.classify import own_commands
from continuity.text import one_line, size

_BUNDLE = r"\.continuity[/\\](?:lines|drafts)[/\\]"
_CONTINUES = (
    r"(?i)^\W*(?:please )?(?:continue|resume|carry on|pick up|take over)\b|^\W*请?(?:继续|接续|接着|接手)"
    r"|\b(?:previous|last|earlier) session\b|\bwhere \w+ left off\b|\bhand-?off\.md\b|上一?[个次轮]会话|交接(?:文档|单)"
)
_PROBES = 8
_PROBE = 16
_SHORTEST_LOOP = 48
_LOOKED_AT = 1 << 15


def bound_line(prompt: str) -> str:
    """The line that a prompt binds its session to: it has exactly one line's anchor."""
    names = {candidates[-1] for candidates in anchor.anchored_names(prompt)}
    if len(names) != 1:
        return ""
    return names.pop()


def delivered_line(context: str) -> str | None:
    """The line whose state a hook delivered, if one did."""
    _, mark, rest = context.partition(anchor.STATE_MARK)
    if not mark:
        return None
    # The name is quoted as in an anchor. It holds no `<`, so one starts the host's closing tag.
    name = re.split("[\n<]", rest[:400])[0]
    return bound_line(anchor.anchor("x").removesuffix("x") + name)


def improvised(prompt: str) -> str:
    """What a session's first prompt lacks, if it carries on earlier work and was not generated."""
    lacks = []
    if not bound_line(prompt):
        lacks.append("no `continuity state --line`")
    if not re.search(_BUNDLE, prompt):
        lacks.append("no bundle path")
    if not lacks:
        return ""
    if len(lacks) == 2 and not re.search(_CONTINUES, prompt[:4000]):  # it is about new work
        return ""
    return f"the first prompt ({size(prompt):,} bytes) continues earlier work, but has {' and '.join(lacks)}"


def shows_state(call: Call) -> bool:
    ours = own_commands(call.commands)
    states = [words for words in ours if words[:1] == ("state",)]
    return any({"-h", "--help"}.isdisjoint(words) for words in states)


def repeated_phrase(reply: str) -> str:
    """The phrase that a reply says over and over, by the rule that sealing uses."""
    at = _loop_at(reply)
    if at is None:
        return ""
    from continuity.bundle import markdown, repetition

    # A reply may stop inside a code fence, which a bundle's reader would refuse.
    start = max(0, at - _LOOKED_AT)
    rows = reply[start : at + _LOOKED_AT].split("\n")
    in_code = reply.count("```", 0, start) % 2 == 1
    prose = []
    for number, row in enumerate(rows):
        if row.lstrip().startswith("```"):
            in_code = not in_code
        if in_code:
            prose.append(markdown.Line(row, row, number, fence="code"))
        else:
            prose.append(markdown.Line(row, row, number))
    found = repetition.find(prose)
    if not found:
        return ""
    return one_line(secrets.mask(found[1]), 80)


def _loop_at(text: str) -> int | None:
    """That rule is too slow for every reply, so a few places are probed for three copies in a row."""
    stride = len(text) // _PROBES + 2 * _PROBE
    for at in range(0, len(text) - _SHORTEST_LOOP, stride):
        again = text.find(text[at : at + _PROBE], at + 1, at + 4000)
        if again < 0:
            continue
        unit = text[at:again]
        copies = max(3, _SHORTEST_LOOP // len(unit))
        if text.startswith(unit * copies, at) and any(map(str.isalpha, unit)):
            return at
    return None
