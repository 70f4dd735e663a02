"""Creating and enrolling a store."""

from __future__ import annotations

import os

from continuity.ops.project import Project
from continuity.store import enrolment, files, paths
from continuity.store.paths import Store

_ATTRIBUTES = "# Teammates' notes merge without conflict.\nnotes/*.md merge=union\n"


def place(cwd: str) -> Store:
    """The store that `cwd` has, else where a new one belongs: at the top of the repository, or in `cwd`."""
    chain = paths.ancestors(os.path.realpath(cwd))
    home = os.path.realpath(os.path.expanduser("~"))
    tops = (folder for folder in chain if folder != home and os.path.exists(os.path.join(folder, ".git")))
    top = next(tops, chain[0])
    linked, main = paths.linked_worktree(chain)
    return paths.find(cwd) or (Store(main, linked) if linked else Store(top))


def init(cwd: str) -> tuple[Project, bool]:
    """Also says whether the store is new. Whatever exists is left as it is."""
    store = place(cwd)
    new = not os.path.isdir(store.dir)
    os.makedirs(store.path("lines"), exist_ok=True)
    with open(paths.shipped("templates", "config.yaml"), encoding="utf-8") as file:
        defaults = {"config.yaml": file.read(), ".gitattributes": _ATTRIBUTES}
    with files.documents_locked(store, 60):
        for name, text in defaults.items():
            if not os.path.lexists(store.path(name)):
                files.write_text(store.path(name), text)
    enrolment.choose(store.root)
    return Project(store, os.path.realpath(cwd)), new
