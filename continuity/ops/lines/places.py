"""The working tree and the branch that a line's work is in."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.git.repository import is_a_lines_own
from continuity.git.tree import Tree
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.store import paths
from continuity.structs import Json, Struct
from continuity.system import git_layout
from continuity.text import quote
from continuity.untrusted import text


class Place(Struct):
    tree: str
    branch: str = ""  # as sealed
    is_away: bool = False  # that branch is checked out nowhere, and has commits that `tree` lacks


class Places:
    """Asks git about each tree once, however many lines are in it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._trees: dict[str, Tree] = {}
        self._away: dict[tuple[str, str], bool] = {}

    def tree(self, path: str) -> Tree:
        if path not in self._trees:
            self._trees[path] = self._project.tree(path)
        return self._trees[path]

    def of(self, name: str, stamp: Json) -> Place:
        """Where it was sealed, unless its branch is now checked out in another worktree."""
        store = self._project.store
        version = in_force.latest(self._project, name)
        path = store.tree  # a line that came from another machine is wherever it is looked at
        if version:
            path = self.surviving(version.tree)
        branch = text(stamp.get("branch"))
        if not branch or self._branch(path) in (branch, None):
            return Place(tree=path, branch=branch)
        for twin in git_layout.twins(store.root):
            if self._branch(twin) == branch:
                return Place(tree=twin, branch=branch)
        return Place(tree=path, branch=branch, is_away=self._is_away(path, branch))

    def surviving(self, path: str) -> str:
        """The root stands in for a tree that has been removed, or that the project has been moved or copied from."""
        root = self._project.store.root
        if path == root or not os.path.isdir(path):
            return root
        other = paths.find(path)
        if other and other.root == root:
            return path
        return root

    def _branch(self, path: str) -> str | None:
        status = self.tree(path).statuses().get(".")
        if status is None or status.error:
            return None
        return status.branch

    def _is_away(self, path: str, branch: str) -> bool:
        if (path, branch) not in self._away:
            self._away[path, branch] = self.tree(path).repositories["."].lacks_work_of(branch)
        return self._away[path, branch]


def project_of(project: Project, name: str) -> Project:
    """The project as seen from the line's tree, for a command that acts on its work."""
    project.relink_worktrees()
    place = place_of(project, name)
    if place.is_away:
        raise Refused("other_branch", f"{name}: {describe_absence(name, place)}.")
    return project.in_tree(place.tree)


def place_of(project: Project, name: str) -> Place:
    bundle = in_force.load(project, name).bundle
    stamp = {}
    if bundle:
        stamp = bundle.stamp
    return Places(project).of(name, stamp)


def describe_absence(name: str, place: Place) -> str:
    way_back = "Switch to that"
    if is_a_lines_own(place.branch):
        way_back = f"`continuity run {quote(name)}` brings its worktree back"
    return (
        f"its work is on the branch {place.branch}, which is not checked out. {way_back}, or, if the work is here, "
        f"run `continuity handoff {quote(name)}`"
    )
