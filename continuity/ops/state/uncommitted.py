"""The names of a line's uncommitted files, for a session that has not seen them being changed."""

from __future__ import annotations

from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.ops.sealing.footprints import Footprints
from continuity.rules import secrets
from continuity.text import one_line, size

_MOST_BYTES = 600
_LOOKED_AT = 200


def describe(project: Project, tree: Tree, line: str, footprints: Footprints) -> str:
    """Its own come first. Those of other lines in the same tree are only counted."""
    paths = tree.uncommitted()
    if not paths:
        return ""
    own = footprints.of(line).made
    candidates = sorted(paths, key=lambda path: path not in own)[:_LOOKED_AT]
    try:
        others = footprints.of_others(tree, line, [path for path in candidates if path not in own])
    except GitError:
        others = dict.fromkeys(set(candidates) - own.keys(), "")
    named = []
    room = _MOST_BYTES
    for path in candidates:
        if path in others:
            continue
        shown = one_line(secrets.mask(path), 200)
        room -= size(shown) + 2
        if room < 0:
            break
        named.append(shown)
    if len(named) < len(paths):
        named.append(phrase(project, "more_files", count=len(paths) - len(named)))
    return ", ".join(named)
