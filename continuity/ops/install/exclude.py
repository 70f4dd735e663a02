"""Keeping this machine's files out of commits, by `.git/info/exclude`, which is not committed either."""

from __future__ import annotations

import os
import re

from continuity.git.repository import GitError, Repository
from continuity.ops.install.plan import Plan
from continuity.system import git_layout, real_path

_MARK = "# continuity: for this machine only"


def is_tracked(path: str) -> bool:
    """For a folder: anything in it."""
    return _git_says(path, "--literal-pathspecs", "ls-files")


def is_exposed(path: str) -> bool:
    """`git add -A` would take it."""
    return bool(_top(path)) and not _git_says(path, "check-ignore")


def add(plan: Plan, path: str) -> None:
    top = _top(path)
    if not top:
        return
    file = _exclude_file(top)
    entry = _entry(path, top)
    text = plan.read(file) or ""
    if not re.search(_pattern(entry), text):
        # At the top, where it can be taken out again whatever the file ends in.
        plan.write(file, entry + text, "keeps this machine's files out of commits")


def remove(plan: Plan, path: str) -> None:
    top = _top(path)
    if not top:
        return
    file = _exclude_file(top)
    text = plan.read(file) or ""
    rest = re.sub(_pattern(_entry(path, top)), "", text)
    if rest == text:
        return
    if rest:
        plan.write(file, rest, "our entries")
    else:
        plan.discard(file, "our entries")


def _top(path: str) -> str:
    """Of the repository that holds `path`; empty if none does."""
    return git_layout.top_of(os.path.dirname(real_path(path)))


def _relative(path: str, top: str) -> str:
    return os.path.relpath(real_path(path), top).replace(os.sep, "/")


def _exclude_file(top: str) -> str:
    _, common = git_layout.git_dirs(top)
    return os.path.join(common, "info", "exclude")


def _entry(path: str, top: str) -> str:
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", _relative(path, top))
    return f"{_MARK}\n/{escaped}\n"


def _pattern(entry: str) -> str:
    """Finds the entry with either line ending."""
    return r"\r?\n".join(map(re.escape, entry.split("\n")))


def _git_says(path: str, *command: str) -> bool:
    top = _top(path)
    if not top:
        return False
    try:
        repository = Repository(top, top, (), patience=30)
        return bool(repository.git(*command, "--", f"./{_relative(path, top)}"))
    except GitError:
        return False
