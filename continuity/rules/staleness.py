"""When a bundle can no longer be believed. Content decides; commits and branches alone raise no alarm."""

from __future__ import annotations

from continuity.durations import show_duration
from continuity.store.rows import Mark, short_id
from continuity.structs import Struct
from continuity.text import counted, some

MAX_AGE = 7 * 24 * 3600


class Drift(Struct):
    """How one repository has moved since sealing."""

    repository: str
    sealed_branch: str
    branch: str
    commits: int | None  # None: the sealed commit is not in this history
    content_moved: bool  # only worked out for a bundle with no files


class Verdict(Struct):
    age: float | None = None
    stale: list[str]
    mentions: list[str]


def judge(age: float | None, files: dict[str, str], drifts: list[Drift], marks: list[Mark]) -> Verdict:
    """`files` maps each of the bundle's files to what became of it; empty for one that is the same."""
    stale = [f"sealed {show_duration(age)} ago"] if age is not None and age > MAX_AGE else []
    stale += [f"{path} {how}" for path, how in files.items() if how]
    stale += map(_unsaved, marks)
    mentions: list[str] = []
    for drift in drifts:
        where = "" if drift.repository == "." else f" in {drift.repository}"
        if drift.branch != drift.sealed_branch:
            branch = f"branch {drift.sealed_branch}" if drift.sealed_branch else "a detached HEAD"
            (mentions if files else stale).append(f"sealed on {branch}{where}")
        if drift.commits != 0 or drift.content_moved:
            commits = f"{counted(drift.commits, 'commit')} since" if drift.commits else "sealed on other history"
            (stale if drift.content_moved and not files else mentions).append(commits + where)
    return Verdict(age=age, stale=stale, mentions=mentions)


def _unsaved(mark: Mark) -> str:
    did = f"changed {some(mark.files) or 'the tree'}" if mark.changed else "had to stop"
    return f"session {short_id(mark.session)} {did} and left no handoff"
