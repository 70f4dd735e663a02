"""`/line NAME`, typed as a prompt."""

from __future__ import annotations

import re

from continuity.hook.invocation import Invocation
from continuity.ops.install import layouts, slash_command
from continuity.ops.lines import in_force
from continuity.store import names
from continuity.text import clip

_LEAVE = "-"
_NAME = r"""(?:"([^"]*)"|'([^']*)'|(\S+))"""


def chosen_line(hook: Invocation) -> str | None:
    """Empty to leave the session's line, and None if none is chosen. A mistake is answered without the model."""
    command, *rest = hook.event.prompt.strip().split(maxsplit=1)
    if command != f"{hook.host.TRAITS.slash}line":
        return None
    if slash_command.is_users_own(layouts.load(hook.event.host), hook.project.store, "line"):
        return None
    arguments = "".join(rest)
    if arguments.split()[:1] == [_LEAVE]:
        return ""
    line = _named(in_force.listed(hook.project), arguments)
    if line:
        return line
    _answer_mistake(hook, arguments)
    return None


def _named(known: list[str], arguments: str) -> str:
    """A name may hold spaces and a request may follow it, so the longest that the words begin with is meant."""
    quoted = re.match(_NAME, arguments)
    if quoted is None:
        return ""
    first_row = arguments.partition("\n")[0][: 2 * names.MAX_BYTES]
    ends = [word.end() for word in re.finditer(r"\S+", first_row)]
    spellings = [first_row[:end] for end in reversed(ends)]
    spellings += filter(None, quoted.groups())
    matches = (names.same(known, spelling) for spelling in spellings)
    return next(filter(None, matches), "")


def _answer_mistake(hook: Invocation, arguments: str) -> None:
    lines = clip(", ".join(line.name for line in in_force.unfinished(hook.project)), 300)
    key = "which_line"
    if not lines:
        key = "no_open_line"
    if len(arguments.split()) > 1:  # it may be pasted code, or hold a request that must not be lost
        hook.tell_user(key, lines=lines)
    else:
        hook.refusal = hook.phrase(f"user_{key}", lines=lines, slash=hook.host.TRAITS.slash)
