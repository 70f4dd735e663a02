"""Creating and enrolling a store."""

from __future__ import annotations

import os

from continuity.ops.project import Project
from continuity.store import enrolment, files, paths
from continuity.system import real_path

_ATTRIBUTES = "# Teammates' notes merge without conflict.\nnotes/*.md merge=union\n"


def init(cwd: str) -> tuple[Project, bool]:
    """Also says whether the store is new. Whatever exists is left as it is."""
    store = paths.place(cwd)
    project = Project(store, real_path(cwd))
    new = not store.exists()
    os.makedirs(store.path("lines"), exist_ok=True)
    with open(paths.shipped("templates", "config.yaml"), encoding="utf-8") as file:
        defaults = {"config.yaml": file.read(), ".gitattributes": _ATTRIBUTES}
    repository = project.tree(store.root).repositories.get(".")
    with project.documents_locked():
        for name, text in defaults.items():
            if os.path.lexists(store.path(name)):
                continue
            # Git refuses to check out a branch over an untracked file.
            if not (repository and repository.any_branch_has(f"{paths.STORE}/{name}")):
                files.write_text(store.path(name), text)
    enrolment.choose(store.root)
    project.relink_worktrees()
    return project, new
