"""The anchor, `continuity state --line NAME`: the one piece of text that ties a prompt to a line."""

from __future__ import annotations

import re

from continuity.hosts.values import SIGNATURE
from continuity.text import quote

STATE_MARK = f"{SIGNATURE} state of line"
PIN_MARK = f"{SIGNATURE} pinned after compaction"
_COMMAND = "continuity state --line"
_NAME = r"""((?:'[^'\n]*'|"'")+|"[^"\n]*"|[^\s`'"]+)"""
_PUNCTUATION = ".,;:!?)]*。，；：！？、）」』”’"


def anchor(line: str) -> str:
    return f"{_COMMAND} {quote(line)}"


def anchored_names(text: str) -> list[list[str]]:
    """For each anchor in the text, the names that it may mean, likeliest first: a sentence may end right after it."""
    if "--line" not in text:
        return []
    found = []
    for word in re.findall(r"continuity(?:\.exe)?['\"]?\s+state\s+--line[\s=]+" + _NAME, text):
        if word[0] in "'\"":
            found.append(["".join(part[1:-1] for part in re.findall(r"'[^']*'|\"[^\"]*\"", word))])
        else:
            found.append([word, re.split("[。，；：！？、）]", word)[0].rstrip(_PUNCTUATION)])
    return found


def automation_mark(automation: str) -> str:
    return f"(continuity automation {automation})"


def marked_automation(text: str) -> str:
    mark = "continuity automation" in text and re.search(r"(?m)^\(continuity automation ([0-9a-f]{8})\)", text)
    return mark[1] if mark else ""


def state_mark(line: str) -> str:
    """Heads a line's state when a hook delivers it, in every language; `audit` looks for it."""
    return f"{STATE_MARK} {quote(line)}"
