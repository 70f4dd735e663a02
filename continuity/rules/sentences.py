"""Whether a stretch of English or Chinese text is whole sentences or items, and not a part of one."""

from __future__ import annotations

import re

_STOPS = ".!?;…。！？；"
_OPENERS = ":：|([{<（【《「『\"'“‘—"
_CLOSERS = "|)]}>）】》」』\"'”’(（—"
_PADDING = " \t\r\u3000\xa0*_`~"
_ITEM_START = r"[\W\d_]*(?:(?:\[[xX]\]|[a-z][.)]|[一二三四五六七八九十]+、)[\W_]*)?"
_NEAR = 200  # how far to look to either side, which keeps a long row cheap
_WRAPPED = 60  # a row this long may have been broken in mid-sentence
_SENTENCE = 24  # characters, from which a capital letter is more likely to start a sentence than a name


def are_whole(text: str, start: int, end: int) -> bool:
    if not end_at(text, end):
        return False
    # Logs and chat leave full stops out.
    capital = end - start >= _SENTENCE and text[start : start + 2].istitle() and text[start - 1 : start] == " "
    return capital or start_at(text, start)


def start_at(text: str, start: int) -> bool:
    above, newline, row = text[max(0, start - _NEAR) : start].rpartition("\n")
    before = row.rstrip(_PADDING)
    if not before.strip(_PADDING + ">"):
        return not (newline and _runs_on(above, row + text[start : start + 1]))
    if before[-1] in ".'’" and before == row and before[-2:-1].isalnum() and text[start].isascii():
        return False  # inside `vat.total` or "don't"
    if before[-1] in _STOPS + _OPENERS or before.endswith((" -", " –")):
        return True
    return bool(re.fullmatch(_ITEM_START, before))


def end_at(text: str, end: int) -> bool:
    row, newline, below = text[end : end + _NEAR].partition("\n")
    after = row.lstrip(_PADDING)
    if not after:
        return not (newline and _runs_on(text[max(0, end - _NEAR) : end], below))
    if after[0] in ".'’" and after[1:2].isalnum() and after[1].isascii():
        return False  # inside `1.5` or "user's"
    if after[0] in _STOPS + _CLOSERS or text[end - 1] in _STOPS or after.startswith(("- ", "– ")):
        return True
    return not any(map(str.isalnum, after)) and after[0] not in ",，、:："


def _runs_on(above: str, below: str) -> bool:
    """Whether a sentence goes on from the end of `above` to the start of `below`."""
    last_row = above.rpartition("\n")[2].rstrip(_PADDING)
    first = below.lstrip(_PADDING + ">")[:1]
    if not last_row or last_row.startswith("#") or last_row[-1] in _STOPS + ":：":
        return False
    if not first.isalpha() or first.isupper():
        return False
    is_indented = below[0] in " \t\u3000"
    return is_indented or len(last_row.encode(errors="replace")) >= _WRAPPED
