"""A repository's working trees, read without starting git."""

from __future__ import annotations

import os
from contextlib import suppress

from continuity.store import paths


def top_of(folder: str) -> str:
    """The top of the working tree that holds `folder`; empty outside a repository."""
    return next((top for top in paths.ancestors(folder) if os.path.exists(_git_file(top, "HEAD"))), "")


def twins(folder: str) -> list[str]:
    """`folder`, and the same place in each other worktree of its repository."""
    if not (top := top_of(folder)):
        return [folder]
    common = paths.git_dirs(top)[1]
    links, linked = [common] if os.path.basename(common) == ".git" else [], os.path.join(common, "worktrees")
    for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else ():
        with suppress(OSError), open(os.path.join(linked, name, "gitdir"), "rb") as file:
            links.append(os.path.join(linked, name, os.fsdecode(file.read(8192)).rstrip("\r\n")))
    tops = (os.path.realpath(os.path.dirname(link)) for link in links)
    return list(dict.fromkeys([folder, *(other + folder[len(top) :] for other in tops)]))


def _git_file(top: str, name: str) -> str:
    return os.path.join(paths.git_dirs(top)[0], name)
