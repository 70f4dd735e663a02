"""Keeping this machine's files out of commits, by `.git/info/exclude`, which is not committed either."""

from __future__ import annotations

import os
import re

from continuity.git import worktrees
from continuity.git.repository import GitError, Repository
from continuity.ops.install.plan import Plan
from continuity.store import paths

_MARK = "# continuity: for this machine only"


def is_tracked(path: str) -> bool:
    """For a folder: anything in it."""
    return _git_says(path, "--literal-pathspecs", "ls-files")


def is_exposed(path: str) -> bool:
    """`git add -A` would take it."""
    return bool(_locate(path)[0]) and not _git_says(path, "check-ignore")


def add(plan: Plan, path: str) -> None:
    file, entry = _entry(path)
    text = plan.read(file) or ""
    if file and not re.search(_pattern(entry), text):
        # At the top, where it can be taken out again whatever the file ends in.
        mark = "\ufeff" * text.startswith("\ufeff")
        plan.write(file, mark + entry + text.removeprefix(mark), "keeps this machine's files out of commits")


def remove(plan: Plan, path: str) -> None:
    file, entry = _entry(path)
    text = plan.read(file) or "" if file else ""
    if (rest := re.sub(_pattern(entry), "", text)) != text:
        plan.write(file, rest, "our entries", empty=not rest)


def _pattern(entry: str) -> str:
    return r"\r?\n".join(map(re.escape, entry.split("\n")))


def _entry(path: str) -> tuple[str, str]:
    top, relative = _locate(path)
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", relative)
    return top and os.path.join(paths.git_dirs(top)[1], "info", "exclude"), f"{_MARK}\n/{pattern}\n"


def _locate(path: str) -> tuple[str, str]:
    """The top of the repository that holds `path`, and the path from there."""
    real = os.path.realpath(path)
    top = worktrees.top_of(os.path.dirname(real))
    return top, top and os.path.relpath(real, top).replace(os.sep, "/")


def _git_says(path: str, *command: str) -> bool:
    top, relative = _locate(path)
    try:
        return bool(top and Repository(top, top, (), patience=30).git(*command, "--", f"./{relative}"))
    except GitError:
        return False
