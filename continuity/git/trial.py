"""Borrowing a line's worktree to try a merge in.

Only there are the ignored things that a check needs, and some of them, such as an editable install, lead back to
that very folder. The worktree is detached meanwhile, so no branch moves. A note says how to return after a crash.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.errors import Refused
from continuity.git.command import NO_HOOKS, Git
from continuity.store import files
from continuity.system.git_layout import git_dirs

_IDENTITY = ("-c", "user.name=continuity", "-c", "user.email=continuity@localhost")


def branch_of(top: str) -> str:
    """The branch of a worktree that is borrowed, or was when its borrower died."""
    return _note(top)[0]


@contextmanager
def borrowed(top: str, branch: str, start: str) -> Iterator[None]:
    """The worktree, which must have no uncommitted work, is at the commit `start` within the block."""
    with files.locked(_path(top, "lock"), 0):
        files.write_text(_path(top, "note"), f"{branch}\n{start}")
        try:
            _checkout(Git(top), "--detach", start)
            yield
        finally:
            _give_back(top)


def recover(top: str) -> None:
    if branch_of(top):
        with files.locked(_path(top, "lock"), 0):
            _give_back(top)


def set_aside(top: str, left_out: tuple[str, ...]) -> None:
    """Clears away what a check wrote. It goes into a commit on no branch, as a person may have saved a file too."""
    git = Git(top)
    excluded = [f":(exclude,literal){name}" for name in left_out]
    changed = git.run("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", ".", *excluded)
    git.run(*NO_HOOKS, "-c", "core.safecrlf=false", "update-index", "--add", "--remove", "-z", "--stdin", stdin=changed)
    tree = git.line(*NO_HOOKS, "write-tree")
    if tree != git.resolve("HEAD^{tree}"):
        message = "What was written during the check of a merge"
        commit = git.line(*_IDENTITY, "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", message, tree)
        files.write_text(_path(top, "note"), f"{branch_of(top)}\n{commit}")
        git.run(*NO_HOOKS, "update-ref", "--no-deref", "-m", message, "HEAD", commit)


def _give_back(top: str) -> None:
    """Never by force, and not if somebody has since chosen a branch or committed there."""
    git = Git(top)
    branch, start = _note(top)
    if branch and not git.line("branch", "--show-current"):
        if git.run("rev-list", "--no-merges", "-n1", "HEAD", f"^{start}", f"^refs/heads/{branch}", "--"):
            raise Refused(
                "detached", f"{top} has commits that are on no branch. Put them on {branch}, and check it out."
            )
        if git.resolve("MERGE_HEAD"):
            git.run(*NO_HOOKS, "merge", "--abort")
        _checkout(git, branch)
    with suppress(FileNotFoundError):
        os.unlink(_path(top, "note"))


def _checkout(git: Git, *target: str) -> None:
    git.run(*NO_HOOKS, "checkout", "--quiet", "--no-overwrite-ignore", *target, "--")


def _note(top: str) -> tuple[str, str]:
    try:
        with open(_path(top, "note"), encoding="utf-8") as file:
            branch, _, start = file.read().partition("\n")
    except (FileNotFoundError, NotADirectoryError):
        return "", ""
    return branch, start


def _path(top: str, kind: str) -> str:
    return os.path.join(git_dirs(top)[0], f"continuity-trial.{kind}")
