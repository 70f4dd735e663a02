"""Keeping a retracted or replaced note out of every text that repeats it."""

from __future__ import annotations

from continuity.store.notes import Note

# A copy is the same words, however it was wrapped, emphasised or capitalised, and with marks of either width.
_IGNORED = " \t\r\n\u3000\xa0*_`>"
_SQUEEZE = dict.fromkeys(map(ord, _IGNORED)) | str.maketrans("，。；：！？（）“”‘’", ",.;:!?()\"\"''")
_ENDINGS = ".!;,"
_BULLETS = ("- ", "* ", "+ ", "• ")
# A note as short as "ok" is withheld only where it is all that a row says.
_SHORT_BYTES = 6
_LEAD = 12
_FEW = 100  # notes, for which a search for each is quicker than one pass

Span = tuple[int, int, Note]


def _squeezed(text: str) -> str:
    return text.translate(_SQUEEZE).casefold()


def _claims(note: str) -> list[str]:
    """The note, and each item if it holds a list, as closing notes do: a bundle may repeat just one."""
    items: list[str] = []
    for row in map(str.strip, note.split("\n")):
        number, dot, rest = row.partition(". ")
        if row.startswith(_BULLETS) or (dot and number.isdecimal()):
            items.append(row[2:] if row.startswith(_BULLETS) else rest)
        elif items:
            items[-1] += f" {row}"
    return [note, *items]


class _Finder:
    """One pass over the text, however many notes there are."""

    def __init__(self, notes: list[Note]) -> None:
        claims = ((_squeezed(claim).rstrip(_ENDINGS), note) for note in notes for claim in _claims(note.text))
        self.notes = {key: note for key, note in claims if key}
        self.lengths: dict[int, dict[str, set[int]]] = {}  # by the size of a key's start, then by that start
        for key in self.notes:
            size = _LEAD if len(key) >= _LEAD else 1
            self.lengths.setdefault(size, {}).setdefault(key[:size], set()).add(len(key))

    def spans(self, text: str) -> list[Span]:
        flat = _squeezed(text) if self.notes else ""
        if len(self.notes) <= _FEW and not any(key in flat for key in self.notes):
            return []
        hits = [
            (start, start + length, note)
            for size, lengths in self.lengths.items()
            for start in range(len(flat) - size + 1)
            if (lead := flat[start : start + size]) in lengths
            for length in lengths[lead]
            if start + length <= len(flat) and (note := self.notes.get(flat[start : start + length]))
        ]
        if not hits:
            return []
        places = [index for index, char in enumerate(text) if char not in _IGNORED for _ in char.casefold()]
        spans = ((places[start], places[end - 1] + 1, note) for start, end, note in hits)
        return [span for span in spans if _stands_alone(text, *span[:2])]


def _stands_alone(text: str, start: int, end: int) -> bool:
    if len(text[start:end].encode(errors="replace")) < _SHORT_BYTES:
        row = text[text.rfind("\n", 0, start) + 1 : start] + text[end : end + 80].partition("\n")[0]
        return not any(map(str.isalpha, row))
    edges = (text[max(0, start - 1) : start + 1], text[end - 1 : end + 1])
    inside_word = any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges)
    inside_number = text[end - 1].isdigit() and text[end : end + 1] == "." and text[end + 1 : end + 2].isdigit()
    return not (inside_word or inside_number)


class Withholder:
    def __init__(self, dead: list[Note], reaffirmed: list[Note]) -> None:
        """`reaffirmed` are live notes that may contain a dead one's words: its replacement, for one."""
        self._dead, self._live = _Finder(dead), _Finder(reaffirmed)

    def copies(self, text: str) -> list[Span]:
        spans = self._dead.spans(text)
        live = self._live.spans(text) if spans else []
        spans = [span for span in spans if not any(start <= span[0] and span[1] <= end for start, end, _ in live)]
        return sorted(spans, key=lambda span: (span[0], -span[1]))

    def __call__(self, text: str) -> str:
        parts, position = [], 0
        for start, end, note in self.copies(text):
            if start >= position:
                parts += [text[position:start], f"[withheld: {note.status} note {note.id}]"]
            position = max(position, end)
        return "".join([*parts, text[position:]])
