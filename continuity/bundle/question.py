"""What a blocked line asks of its user.

To the grammar it is an unknown section, so that a `Question:` among the steps can hide none of them.
"""

from __future__ import annotations

from continuity.bundle.values import Bundle

TITLES = {"en": "Question", "zh": "提问"}
# These may also head mere remarks, so they count only on a blocked line that has no other.
_LOOSE_TITLES = ("questions", "open question", "open questions", "question for the user", "问题", "待确认")


def is_title(title: str) -> bool:
    return _folded(title) in map(str.casefold, TITLES.values())


def written(bundle: Bundle) -> str:
    """Whether or not the line is blocked."""
    return "\n\n".join(text for title, text in bundle.other if is_title(title))


def of(bundle: Bundle | None) -> str:
    if bundle is None or bundle.status != "blocked":
        return ""
    loose = [text for title, text in bundle.other if _folded(title) in _LOOSE_TITLES]
    return written(bundle) or "\n\n".join(loose)


def _folded(title: str) -> str:
    return title.strip(" *_:：❓").casefold()
