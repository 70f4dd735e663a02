"""What a plan reads in the commit of a step, of an undo, or of a merge."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from continuity.errors import Refused
from continuity.ops.plans import files as plan_files
from continuity.ops.project import Project
from continuity.plans import reading, ticking
from continuity.store.rows import PlanLink


def amendments(project: Project, link: PlanLink, tree: str) -> dict[str, Callable[[bytes], bytes]]:
    """As `git.commits.commit` takes them. Empty unless the plan lies in that tree."""
    if os.path.isabs(link.path) or plan_files.path_of(project, link) != os.path.join(tree, link.path):
        return {}
    return {link.path: lambda staged: _amended(project, link, tree, staged)}


def merged(link: PlanLink, versions: list[bytes]) -> bytes | None:
    """As `git.merging.merge` takes it. To git, a tick conflicts with any edit of the next line."""
    with suppress(Refused, UnicodeError):
        texts = [version.decode() for version in versions]
        plans = [reading.read(text, link.path, tuple(link.steps_from)) for text in texts]
        text = ticking.merge_ticks(texts, plans)
        if text is not None:
            return text.encode()
    return None


def _amended(project: Project, link: PlanLink, tree: str, staged: bytes) -> bytes:
    """Its ticks, and none of its user's other edits. In the line's own worktree those belong on its branch too."""
    with suppress(Refused, UnicodeError):
        text = plan_files.text_of(project, link)
        if project.is_own_worktree(tree) or not staged:
            return text.encode()
        scopes = tuple(link.steps_from)
        old = staged.decode()
        plans = [reading.read(each, link.path, scopes) for each in (old, text)]
        return ticking.copy_ticks(old, plans[0], text, plans[1]).encode()
    return staged
