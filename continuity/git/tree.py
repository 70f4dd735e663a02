"""A working tree: one repository, several one level down, or none."""

from __future__ import annotations

import os

from continuity.git.repository import Repository, Status
from continuity.store.paths import ancestors


class Tree:
    def __init__(self, path: str, left_out: tuple[str, ...], patience: float) -> None:
        self.path, self.left_out, self.patience = path, left_out, patience
        self.repositories = self._find()  # by path from the tree: "." or a folder's name
        self._statuses: dict[str, Status] | None = None

    def _find(self) -> dict[str, Repository]:
        if top := next(filter(_is_top, ancestors(self.path)), None):
            return {".": Repository(top, self.path, self.left_out, self.patience)}
        names = sorted(os.listdir(self.path)) if os.path.isdir(self.path) else []
        tops = {name: os.path.join(self.path, name) for name in names if name not in self.left_out}
        return {name: Repository(top, top, self.left_out, self.patience) for name, top in tops.items() if _is_top(top)}

    def statuses(self) -> dict[str, Status]:
        if self._statuses is None:
            self._statuses = {name: repository.status() for name, repository in self.repositories.items()}
        return self._statuses

    def branches(self) -> dict[str, str]:
        return {name: status.branch for name, status in self.statuses().items() if not status.error}

    def uncommitted(self) -> list[str]:
        return [
            ("" if name == "." else f"{name}/") + path.removeprefix(self.repositories[name].prefix)
            for name, status in self.statuses().items()
            for path in (*status.changed, *status.untracked)
        ]


def _is_top(folder: str) -> bool:
    """Codex can leave an empty `.git` folder behind, which is no repository."""
    git = os.path.join(folder, ".git")
    return os.path.isfile(git) or os.path.exists(os.path.join(git, "HEAD"))
