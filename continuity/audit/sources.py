"""Which files to read, and their scans."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator

from continuity.audit import cache, reading
from continuity.audit.scan import Scan
from continuity.errors import Refused
from continuity.git import worktrees
from continuity.hosts import history, transcript

Progress = Callable[[int, int], None]  # bytes read, of how many


def named(given: Iterable[str]) -> list[str]:
    found: list[str] = []
    for path in given:
        if not os.path.exists(path):
            raise Refused("no_such_file", f"{path} does not exist. Name a transcript or a folder of them, or nothing.")
        found += _within(path) if os.path.isdir(path) else [path]
    return distinct(found)


def _within(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        # Hosts keep a subagent's description beside its transcript.
        wanted = (name for name in names if name.endswith((".jsonl", ".json")) and not name.endswith(".meta.json"))
        yield from (os.path.join(parent, name) for name in sorted(wanted))


def distinct(found: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for path in found:
        first.setdefault(os.path.realpath(path), os.path.abspath(path))
    return list(first.values())


def trees(cwd: str, root: str) -> list[str]:
    """The project's folder and its twins in other worktrees. With no store's `root`, it is the repository."""
    return worktrees.twins(root or worktrees.top_of(cwd) or cwd)


def of_trees(folders: list[str]) -> list[str]:
    """Hosts name their folders loosely, so some of these may be another project's."""
    return distinct(path for name in history.NAMES for tree in folders for path in history.load(name).transcripts(tree))


def subagents_of(found: list[str]) -> list[str]:
    folders = (os.path.join(os.path.splitext(path)[0], "subagents") for path in found)
    return [path for folder in folders if os.path.isdir(folder) for path in _within(folder)]


def scan_all(found: list[str], progress: Progress) -> tuple[dict[str, Scan], dict[str, str]]:
    """The scans by path, and why each other file has none."""
    keys = {path: cache.key(path) for path in found}
    scans = {path: scan for path in found if (scan := cache.get(path, keys[path]))}
    sizes = {path: transcript.size_of(path) for path in found if path not in scans}
    total, done, left_out = sum(sizes.values()), 0, {}

    def advance(amount: int) -> None:
        nonlocal done
        progress(done := done + amount, total)

    for path, size in sizes.items():
        goal = done + size
        try:
            if not os.path.isfile(path):
                raise Refused("not_a_file", "not a plain file")
            scans[path] = reading.read(path, advance)
            cache.put(path, keys[path], scans[path])
        except Refused as error:
            left_out[path] = error.message
        except OSError as error:
            left_out[path] = f"unreadable ({error.strerror})"
        except RecursionError:
            left_out[path] = "nested too deeply"
        advance(goal - done)
    cache.prune()
    return scans, left_out
