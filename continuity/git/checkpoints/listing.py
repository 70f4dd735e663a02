"""Which files of a tree belong in a checkpoint. Git says, wherever there is a repository to ask."""

from __future__ import annotations

import os
import re
import stat
import time
from concurrent.futures import ThreadPoolExecutor

from continuity.errors import Refused
from continuity.git.command import Git, failure
from continuity.git.entries import folders_of
from continuity.git.tree import Tree
from continuity.system.git_layout import git_dirs

# What a `.gitignore` would name, where there is no git to read one.
_GENERATED = frozenset(
    {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", ".DS_Store", ".tox", ".nox", ".gradle"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", ".next", ".terraform"}
)
# The coarsest of file systems' clocks. A file can change again within one tick and keep its times.
_CLOCK_TICK_NS = 2_000_000_000
# In 2.31 `ls-files --ignored --directory` still missed files in untracked folders, which an undo could then delete.
_OLDEST_GIT = (2, 33)
_UNOPENED = re.compile(r"^warning: could not open directory '(.*)/': ", re.MULTILINE)


class Listing:
    """Paths are relative to the tree. A name in `hidden` or `unreadable` stands for all below it too."""

    def __init__(self, tree: str, left_out: tuple[str, ...]) -> None:
        self.files: dict[str, int | None] = {}  # a signature that changes with the file, or None if it might not
        self.hidden: list[str] = list(left_out)
        self.unreadable: list[str] = []
        self.head = ""
        self.staged: list[str] = []
        self._settled = time.time_ns() - _CLOCK_TICK_NS
        self._root = os.path.join(tree, "")
        self._left_out = left_out
        self._repositories: set[str] = set()

        git = Git(tree)
        _require_recent(git)
        repository = Tree(tree, left_out, git.patience).repositories.get(".")
        if repository and not (repository.prefix and _ignores_folder(git)):
            self.head = git.resolve("HEAD")
            self._repositories.add(git_dirs(repository.top)[1])
            with ThreadPoolExecutor() as pool:
                staged = pool.submit(git.entries, "diff", "--cached", "--name-only", "--no-renames", "--relative", "-z")
                self._add_repository("")
            self.staged = staged.result()
        else:
            self._add_folder("")

    def _add_repository(self, prefix: str) -> None:
        git = Git(self._root + prefix)
        git.environment["LC_ALL"] = "C"  # only a warning names a folder that git cannot open
        if prefix:  # or git would answer for the repository around a broken one
            git.environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(git.folder.rstrip("/"))
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        with ThreadPoolExecutor() as pool:
            untracked = pool.submit(git.attempt, *others)
            ignored = pool.submit(git.entries, *others, "--ignored", "--directory")
            self._add_listed(prefix, git.entries("ls-files", "-z", "--cached"))
        found = untracked.result()
        if found.returncode:
            raise failure(found.stderr)
        self._add_listed(prefix, os.fsdecode(found.stdout).split("\0")[:-1])
        self.unreadable += [prefix + name for name in _UNOPENED.findall(os.fsdecode(found.stderr))]
        self.hidden += [prefix + name for name in _innermost(ignored.result())]

    def _add_listed(self, prefix: str, names: list[str]) -> None:
        names = _not_behind_links(self._root + prefix, names)
        for folder in self._add_files([prefix + name for name in names]):
            if _is_repository(self._root + folder):
                self._add_nested(folder)

    def _add_folder(self, prefix: str) -> None:
        try:
            names = os.listdir(self._root + prefix)
        except (FileNotFoundError, NotADirectoryError):
            return
        except PermissionError:
            self.unreadable.append(prefix.rstrip("/"))
            return
        self.hidden += [prefix + name for name in names if name in _GENERATED]
        for folder in self._add_files([prefix + name for name in names if name not in _GENERATED]):
            if _is_repository(self._root + folder):
                self._add_nested(folder)
            else:
                self._add_folder(folder + "/")

    def _add_nested(self, folder: str) -> None:
        common = git_dirs(self._root + folder)[1]
        if common in self._repositories:  # another worktree, in which another line may be at work
            self.hidden.append(folder)
        else:
            self._add_repository(folder + "/")

    def _add_files(self, paths: list[str]) -> list[str]:
        """Returns those of the paths that are folders. This loop is most of what a checkpoint costs."""
        below = tuple(name + "/" for name in self._left_out)
        folders = []
        for path in paths:
            if path in self._left_out or path.startswith(below):
                continue
            try:
                info = os.lstat(self._root + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                self.unreadable.append(path)
                continue
            if stat.S_ISDIR(info.st_mode):
                folders.append(path.rstrip("/"))
                continue
            written = info.st_mtime_ns
            changed = info.st_ctime_ns
            if written < self._settled and changed < self._settled:
                self.files[path] = hash((written, changed, info.st_size, info.st_ino, info.st_mode))
            else:
                self.files[path] = None
        return folders


def _require_recent(git: Git) -> None:
    version = git.line("version")
    major, minor = re.findall(r"\d+", version)[:2]
    if (int(major), int(minor)) < _OLDEST_GIT:
        oldest = ".".join(map(str, _OLDEST_GIT))
        raise Refused("old_git", f"Checkpoints need git {oldest} or later, and this is {version}. Upgrade it.")


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(git_dirs(folder)[0], "HEAD"))


def _ignores_folder(git: Git) -> bool:
    """A project in an ignored folder of some repository is no part of it."""
    return git.attempt("check-ignore", "--quiet", ".").returncode == 0


def _innermost(ignored: list[str]) -> list[str]:
    """Git also names a folder that merely holds nothing but ignored files, and then names those as well."""
    holders = set()
    names = [name.rstrip("/") for name in ignored]
    for name in names:
        holders.update(folders_of(name))
    return [name for name in names if name not in holders and name != "."]


def _not_behind_links(root: str, names: list[str]) -> list[str]:
    """The index still names the files of a folder that has become a link."""
    folders = {name.rpartition("/")[0] for name in names}
    for folder in list(folders):
        folders.update(folders_of(folder))
    links = tuple(folder + "/" for folder in folders if folder and os.path.islink(root + folder))
    if not links:
        return names
    return [name for name in names if not name.startswith(links)]
