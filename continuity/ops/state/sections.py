"""Headed sections, fitted into the bytes that a hook may deliver."""

from __future__ import annotations

from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.rules.anchor import anchor
from continuity.structs import Struct
from continuity.text import clip, harmless, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Paint = Callable[[str, str], str]  # text, and one of: label, name, good, warn, bad, dim

# Hosts cut a hook's text at 10,000, and the guard may have a word to add.
HOOK_BYTES = 8400
_EACH_AT_LEAST = 500


class Section(Struct):
    key: str  # of its heading
    text: str
    shorten: Callable[[int], str] | None = None  # to so many bytes, saying itself what it leaves out
    is_users: bool = False  # it holds their own words


def plain(text: str, style: str) -> str:
    return text


def fitted(project: Project, line: str, sections: list[Section], room: int | None, paint: Paint = plain) -> str:
    """Earlier sections have the first claim on the room."""
    shown = {phrase(project, f"heading_{section.key}"): section for section in sections if section.text}
    texts = {heading: _fit_to_show(section, section.text) for heading, section in shown.items()}
    shares = {heading: size(text) for heading, text in texts.items()}
    headings = sum(size(heading) + 5 for heading in texts)
    if room is not None and headings + sum(shares.values()) > room:
        clipped = [heading for heading, section in shown.items() if not section.shorten]
        shares = _shared(shares, room - headings - size(_left_out(project, line, clipped)))
    parts = []
    cut = []
    for heading, text in texts.items():
        shorten = shown[heading].shorten
        if size(text) > shares[heading] and shorten:
            text = _fit_to_show(shown[heading], shorten(shares[heading]))
        elif size(text) > shares[heading]:
            cut.append(heading)
        parts.append(f"{paint(f'{heading}:', 'label')}\n{clip(text, shares[heading])}")
    if cut:
        parts.append(_left_out(project, line, cut))
    return "\n\n".join(parts)


def _fit_to_show(section: Section, text: str) -> str:
    """Only the user's words begin with a bar, so the rows of anyone else's table are set in."""
    text = harmless(text)
    if section.is_users:
        return text
    return "\n".join(_set_in(row) for row in text.split("\n"))


def _set_in(row: str) -> str:
    if row.startswith("|"):
        return f"  {row}"
    return row


def _left_out(project: Project, line: str, headings: list[str]) -> str:
    path = project.shown(project.store.draft_path(line))
    return phrase(project, "left_out", parts=", ".join(headings), path=path, anchor=anchor(line))


def _shared(needs: dict[str, int], room: int) -> dict[str, int]:
    """Every section gets a little, then each in turn as much as it needs."""
    little = min(_EACH_AT_LEAST, room // len(needs))
    shares = {heading: min(need, little) for heading, need in needs.items()}
    for heading, need in needs.items():
        spare = room - sum(shares.values())
        shares[heading] = min(need, shares[heading] + spare)
    return shares
