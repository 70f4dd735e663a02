"""A working tree: one repository, several one level down, or none."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity.git.repository import GitError, Repository, Status
from continuity.system import git_layout


class Tree:
    def __init__(self, path: str, left_out: tuple[str, ...], patience: float) -> None:
        self.path, self.left_out, self.patience = path, left_out, patience
        self.repositories = self._find()  # by path from the tree: "." or a folder's name
        self._statuses: dict[str, Status] | None = None

    def _find(self) -> dict[str, Repository]:
        top = git_layout.top_of(self.path)
        if top and git_layout.is_work_tree(top):
            return {".": Repository(top, self.path, self.left_out, self.patience)}
        if not os.path.isdir(self.path):
            return {}
        found = {}
        for name in sorted(os.listdir(self.path)):
            folder = os.path.join(self.path, name)
            if name not in self.left_out and git_layout.has_repository(folder):
                found[name] = Repository(folder, folder, self.left_out, self.patience)
        return found

    def statuses(self) -> dict[str, Status]:
        if self._statuses is None:
            self._statuses = {name: repository.status() for name, repository in self.repositories.items()}
        return self._statuses

    def branches(self) -> dict[str, str]:
        """Empty when detached. Unlike a status, this is quick in a tree of any size."""
        found = {}
        for name, repository in self.repositories.items():
            with suppress(GitError):
                found[name] = repository.git("branch", "--show-current").rstrip("\n")
        return found

    def uncommitted(self) -> list[str]:
        statuses = self.statuses().items()
        return [self.from_top(name, path) for name, status in statuses for path in (*status.changed, *status.untracked)]

    def changed_since(self, commits: dict[str, str], time: float) -> list[str]:
        """Files that were committed since those commits, or are uncommitted and were written since that time."""
        paths = [(name, os.path.join(self.path, name)) for name in self.uncommitted()]
        found = [name for name, path in paths if not os.path.exists(path) or os.path.getmtime(path) >= time]
        for name, repository in self.repositories.items():
            with suppress(GitError, KeyError):
                names = repository.git("diff-tree", "-rz", "--name-only", commits[name], "HEAD", *repository.pathspec)
                found += [self.from_top(name, path) for path in names.split("\0") if path]
        return sorted(set(found))

    def from_top(self, repository: str, path: str) -> str:
        return ("" if repository == "." else f"{repository}/") + path.removeprefix(self.repositories[repository].prefix)
