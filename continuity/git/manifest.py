"""A tree's content in little space: each repository's commit, and the files that differ from it.

Comparing one with the tree names the files that have moved. A commit, a checkout or a touch moves none.
"""

from __future__ import annotations

import os

from continuity.git import content
from continuity.git.content import ABSENT
from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.structs import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    # A file's size and time, and git's id for its content. Either is empty where it is not known.
    State = list[str]

# One look reads this much, smallest file first. The rest is judged by size and time, which misses no edit.
_MOST_BYTES = 16 << 20
_MOST_READ = 5000


class Manifest(Struct):
    commits: dict[str, str]  # by repository
    files: dict[str, State]  # from the top of the tree


def take(tree: Tree) -> Manifest:
    commits = {}
    for name, status in tree.statuses().items():
        commits[name] = status.commit
    return Manifest(commits=commits, files=states(tree, _loose(tree)))


def moved(tree: Tree, before: Manifest) -> dict[str, State]:
    """The files whose content is no longer as it was, each with what it was."""
    paths = {*before.files, *_loose(tree)}
    for name, commit in before.commits.items():
        if name in tree.repositories:
            paths.update(tree.committed_since(name, commit))
    then = {}
    for path, blob in committed(tree, before, paths - before.files.keys()).items():
        then[path] = ["", blob]
    then |= before.files
    return {path: then[path] for path in differing(tree, then)}


def committed(tree: Tree, manifest: Manifest, paths: Iterable[str]) -> dict[str, str]:
    """What the manifest's commits hold at those paths."""
    found = dict.fromkeys(paths, ABSENT)
    for name, inner in tree.by_repository(found).items():
        commit = manifest.commits.get(name)
        if commit:
            for path, blob in tree.repositories[name].blobs_at(commit, inner).items():
                found[tree.from_top(name, path)] = blob
    return found


def differing(tree: Tree, then: dict[str, State]) -> list[str]:
    now = states(tree, then, known=then)
    return sorted(path for path in then if not is_same(then[path], now[path]))


def is_same(one: State, other: State) -> bool:
    if one[1] and other[1]:
        return one[1] == other[1]
    return bool(one[0]) and one[0] == other[0]


def states(tree: Tree, paths: Iterable[str], known: dict[str, State] | None = None) -> dict[str, State]:
    """A file is not read if it has the size and time that are `known`."""
    known = known or {}
    found = {}
    sizes = {}
    for path in paths:
        try:
            info = os.lstat(os.path.join(tree.path, path))
        except (OSError, ValueError):
            found[path] = ["", ABSENT]
            continue
        stat = content.by_stat(info)
        if os.path.isdir(os.path.join(tree.path, path)):  # its time says nothing of what is in it
            stat = ""
        found[path] = [stat, ""]
        if stat and path in known and known[path][0] == stat:
            found[path] = known[path]
        else:
            sizes[path] = info.st_size
    for path, blob in content.blobs(tree, _affordable(sizes)).items():
        found[path][1] = blob
    return found


def _affordable(sizes: dict[str, int]) -> list[str]:
    chosen = []
    total = 0
    for path in sorted(sizes, key=sizes.__getitem__)[:_MOST_READ]:
        total += sizes[path]
        if total > _MOST_BYTES:
            break
        chosen.append(path)
    return chosen


def _loose(tree: Tree) -> list[str]:
    """The files whose content no commit vouches for."""
    for status in tree.statuses().values():
        if status.error:
            raise GitError(status.error)
    paths = tree.uncommitted()
    if "." not in tree.repositories:
        paths += content.walk(tree.path, (*tree.left_out, *tree.repositories)).paths
    return paths
