"""What the words of a prompt, a hook, a command or a reply give away."""

from __future__ import annotations

import os
import re

from continuity.hosts.values import Call
from continuity.rules import anchor, secrets
from continuity.shell.classify import subcommand
from continuity.text import one_line, size

_BUNDLE = r"\.continuity[/\\](?:lines|drafts)[/\\]"
_CONTINUES = (
    r"(?i)^\W*(?:please )?(?:continue|resume|carry on|pick up|take over)\b|^\W*请?(?:继续|接续|接着|接手)"
    r"|\b(?:previous|last|earlier) session\b|\bwhere \w+ left off\b|\bhand-?off\.md\b|上一?[个次轮]会话|交接(?:文档|单)"
)
_LAUNCHERS = ("continuity", "env", "pipx", "poetry", "py", "uv")
_PROBES, _PROBE, _SHORTEST_LOOP = 8, 16, 48
_LOOKED_AT = 1 << 15


def bound_line(prompt: str) -> str:
    """The line that a prompt binds its session to: it has exactly one line's anchor."""
    names = {candidates[-1] for candidates in anchor.anchored_names(prompt)}
    return names.pop() if len(names) == 1 else ""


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
    anchored, has_path = bool(bound_line(prompt)), bool(re.search(_BUNDLE, prompt))
    if (anchored and has_path) or not (anchored or has_path or re.search(_CONTINUES, prompt[:4000])):
        return ""
    lacks = [*(() if anchored else ("no `continuity state --line`",)), *(() if has_path else ("no bundle path",))]
    return f"the first prompt ({size(prompt):,} bytes) continues earlier work, but has {' and '.join(lacks)}"


def shows_state(call: Call) -> bool:
    for words in call.commands:
        names = [os.path.basename(word).removesuffix(".exe") for word in words]
        if "continuity" in names and names[0].startswith(_LAUNCHERS):
            rest = subcommand(words[names.index("continuity") :])
            if rest[:1] == ("state",) and not {"-h", "--help"} & set(rest):
                return True
    return False


def repeated_phrase(reply: str) -> str:
    """The phrase that a reply says over and over, by the rule that sealing uses."""
    at = _loop_at(reply)
    if at is None:
        return ""
    from continuity.bundle import markdown, repetition

    # A reply may stop inside a code fence, which a bundle's reader would refuse.
    start, prose = max(0, at - _LOOKED_AT), []
    in_code = reply.count("```", 0, start) % 2 == 1
    for number, row in enumerate(reply[start : at + _LOOKED_AT].split("\n")):
        in_code ^= row.lstrip().startswith("```")
        prose.append(markdown.Line(row, row, number, fence="code" if in_code else ""))
    found = repetition.find(prose)
    return one_line(secrets.mask(found[1]), 80) if found else ""


def _loop_at(text: str) -> int | None:
    """That rule is too slow for every reply, so a few places are probed for three copies in a row."""
    for at in range(0, len(text) - _SHORTEST_LOOP, len(text) // _PROBES + 2 * _PROBE):
        again = text.find(text[at : at + _PROBE], at + 1, at + 4000)
        if again > 0:
            unit = text[at:again]
            if text.startswith(unit * max(3, _SHORTEST_LOOP // len(unit)), at) and any(map(str.isalpha, unit)):
                return at
    return None
