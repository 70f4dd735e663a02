"""Making users' text safe to show, and fitting it into a space."""

from __future__ import annotations

from functools import cache
from itertools import accumulate

# Controls that move a cursor or reorder text, and halves of characters.
_UNSAFE = ((0, 8), (11, 31), (0x7F, 0x9F), (0x2028, 0x202E), (0x2066, 0x2069), (0xD800, 0xDFFF))


def harmless(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if text.replace("\n", "").isprintable():
        return text
    unsafe = (code for code in map(ord, set(text)) if any(low <= code <= high for low, high in _UNSAFE))
    return text.translate({code: f"\\u{code:04x}" for code in unsafe})


def one_line(text: str, most: int) -> str:
    """At most `most` columns wide."""
    text = harmless(" ".join(text[: most * 8].split()))
    if width(text) <= most:
        return text
    fitting = sum(used < most for used in accumulate(map(_columns, text[: most * 2])))
    return text[:fitting].rstrip() + "…"


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


@cache
def _columns(char: str) -> int:
    from unicodedata import category, east_asian_width

    return 0 if category(char) in ("Mn", "Me", "Cf") else 2 if east_asian_width(char) in "WF" else 1


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def clip(text: str, most_bytes: int) -> str:
    data = text.encode("utf-8", "replace")
    return text if len(data) <= most_bytes else data[: max(0, most_bytes - 3)].decode("utf-8", "ignore") + "…"


def some(items: list[str] | tuple[str, ...], most: int = 3) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def quote(word: str) -> str:
    """Shell quoting that leaves words of any script bare, which `shlex.quote` does not."""
    if word and all(char.isalnum() or char in "_-.,/:@%+" for char in word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"
