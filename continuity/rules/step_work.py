"""Whether a closed step's work is still in the tree.

It has left when one of its files is back as it was before that step, or before an earlier one. Any other content is
taken for further work on it. Contents are git's ids.
"""

from __future__ import annotations

from continuity.store.rows import Footprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def paths(footprint: Footprint) -> set[str]:
    found: set[str] = set()
    for step in footprint.steps:
        found.update(step["before"])
    return found


def reverted(footprint: Footprint, now: dict[str, str]) -> dict[str, str]:
    """A file that was seen to go back counts whatever is written to it, until its work is restored."""
    contents = dict(now)
    for path, content in footprint.gone.items():
        if path in now and now[path] != footprint.made[path][1]:
            contents[path] = content
    return {path: contents[path] for _, path in _undone(footprint, contents)}


def lost(footprint: Footprint, contents: dict[str, str], open_steps: Iterable[str]) -> dict[str, list[str]]:
    """Each closed step that those reverted files undo, with its files."""
    still_open = set(map(_flat, open_steps))
    found: dict[str, list[str]] = {}
    for index, path in _undone(footprint, contents):
        for text in footprint.steps[index]["texts"]:
            if _flat(text) not in still_open:
                found.setdefault(text, []).append(path)
    return found


def accept(footprint: Footprint, contents: dict[str, str]) -> None:
    """Those files went back on purpose, so no step misses them."""
    for index, path in list(_undone(footprint, contents)):
        del footprint.steps[index]["before"][path]
    for path in contents:
        footprint.gone.pop(path, None)
    footprint.steps = [step for step in footprint.steps if step["before"]]


def reopen(footprint: Footprint, open_steps: Iterable[str]) -> None:
    """What is left of their work goes to whichever step closes next."""
    still_open = set(map(_flat, open_steps))
    for step in footprint.steps:
        step["texts"] = [text for text in step["texts"] if _flat(text) not in still_open]
        if not step["texts"]:
            add(footprint, step["before"])
    footprint.steps = [step for step in footprint.steps if step["texts"]]


def add(footprint: Footprint, before: dict[str, list[str]]) -> None:
    for path, contents in before.items():
        footprint.unclosed[path] = sorted({*footprint.unclosed.get(path, ()), *contents})


def close(footprint: Footprint, texts: list[str], now: dict[str, str]) -> None:
    """`now` has the content of each unclosed file. One that is as it once was is no step's work."""
    before = {path: contents for path, contents in footprint.unclosed.items() if now[path] not in contents}
    footprint.unclosed = {}
    if before:
        footprint.steps.append({"texts": texts, "before": before})


def _undone(footprint: Footprint, contents: dict[str, str]) -> Iterator[tuple[int, str]]:
    back = set()
    for index, step in enumerate(footprint.steps):
        for path, earlier in step["before"].items():
            if contents.get(path) in earlier:
                back.add(path)
            if path in back:
                yield index, path


def _flat(text: str) -> str:
    return " ".join(text.split())
