"""A working tree: one repository, several one level down, or none."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity.git.repository import GitError, Repository, Status
from continuity.store.paths import ancestors


class Tree:
    def __init__(self, path: str, left_out: tuple[str, ...], patience: float) -> None:
        self.path, self.left_out, self.patience = path, left_out, patience
        self.repositories = self._find()  # by path from the tree: "." or a folder's name
        self._statuses: dict[str, Status] | None = None

    def _find(self) -> dict[str, Repository]:
        # A repository of dotfiles is not that of every folder in the home.
        home = os.path.realpath(os.path.expanduser("~"))
        above = (folder for folder in ancestors(self.path) if folder == self.path or folder != home)
        if top := next(filter(_is_top, above), None):
            return {".": Repository(top, self.path, self.left_out, self.patience)}
        names = sorted(os.listdir(self.path)) if os.path.isdir(self.path) else []
        tops = {name: os.path.join(self.path, name) for name in names if name not in self.left_out}
        return {name: Repository(top, top, self.left_out, self.patience) for name, top in tops.items() if _is_top(top)}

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


def _is_top(folder: str) -> bool:
    """Codex can leave an empty `.git` folder behind, which is no repository."""
    git = os.path.join(folder, ".git")
    return os.path.isfile(git) or os.path.exists(os.path.join(git, "HEAD"))
