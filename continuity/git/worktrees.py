"""A repository's working trees: finding them, and giving a line one of its own."""

from __future__ import annotations

import os
import re

from continuity.checksum import checksum
from continuity.errors import Refused
from continuity.git import trial
from continuity.git.command import PATIENCE, Git, GitError
from continuity.git.repository import LINE_BRANCHES, Repository
from continuity.git.tree import Tree
from continuity.system import git_layout, real_path
from continuity.text import harmless, some

_ILLEGAL = re.compile(r"[\x00-\x20\x7f~^:?*\[\\/]+|@\{|\.\.+|^\.|\.$|\.(?=lock$)")


def prefix(top: str, folder: str) -> str:
    """What makes a path in `folder` a path from the top."""
    relative = os.path.relpath(real_path(folder), top)
    if relative == ".":
        return ""
    return relative.replace(os.sep, "/") + "/"


def settled_top(folder: str) -> str:
    """The top of a working tree in which a commit can be made now."""
    top = _repository_top(folder)
    status = Repository(top, top, (), PATIENCE).status()
    if status.error:
        raise GitError(status.error)
    underway = [remark for remark in status.remarks if remark.endswith("in progress")]
    if Git(top).run("ls-files", "--unmerged"):
        underway.append("conflict")
    if underway:
        raise Refused("git_busy", f"There is a {underway[0]} in {top}. Finish or abort it first.")
    return top


def uncommitted(top: str, left_out: tuple[str, ...] = ()) -> list[str]:
    status = Repository(top, top, left_out, PATIENCE).status()
    if status.error:
        raise GitError(status.error)
    return [*status.changed, *status.untracked]


def require_committed(top: str, left_out: tuple[str, ...]) -> None:
    found = uncommitted(top, left_out)
    if found:
        names = harmless(some(found, 20))
        raise Refused("uncommitted", f"{top} has uncommitted work: {names}. Commit or discard it first.")


def branch_for(line: str) -> str:
    """A name that git would refuse gets a checksum too, so that no two lines share a branch."""
    legal = _ILLEGAL.sub("-", line)
    if legal != line:
        legal += "-" + checksum(line)[:6]
    return LINE_BRANCHES + legal


def holding(top: str, branch: str) -> str:
    """The worktree that has the branch checked out; empty if none has, or its folder is gone."""
    path = _registered(Git(top), branch)
    if path and os.path.exists(os.path.join(path, ".git")):
        return real_path(path)
    for other in git_layout.twins(top):
        if trial.branch_of(other) == branch:
            return other
    return ""


def add(top: str, path: str, branch: str) -> str:
    """Returns the branch's worktree, which is not at `path` if it had one already. A new branch starts at HEAD."""
    existing = holding(top, branch)
    if existing:
        trial.recover(existing)
        return existing
    git = Git(top)
    path = real_path(path)
    if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
        raise Refused("path_taken", f"{path} exists, and is not the worktree of {branch}. Move it away.")
    deleted = _registered(git, branch)
    if deleted:
        git.run("worktree", "remove", deleted)
    if git.resolve(f"refs/heads/{branch}"):
        git.run("worktree", "add", "--quiet", path, branch)
    elif git.resolve("HEAD"):
        git.run("worktree", "add", "--quiet", "--no-track", "-b", branch, path, "HEAD")
    else:
        raise Refused("no_commit", f"A worktree starts from a commit, and {top} has none. Make one first.")
    return path


def relink(top: str, folder: str) -> None:
    """The worktrees in `folder`, after they have moved with their repository. A copy's still lead to the original."""
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        link = git_layout.pointer(os.path.join(path, ".git"), "gitdir: ")
        if link and not os.path.exists(link):
            Git(top).attempt("worktree", "repair", path)


def remove(worktree: str, left_out: tuple[str, ...] = ()) -> bool:
    """Ignored files and `left_out` go with it. Returns whether its branch went too: only if another has its commits."""
    top = _repository_top(worktree)
    own, common = git_layout.git_dirs(top)
    if own == common:
        raise Refused("main_worktree", f"{top} is the repository's main worktree, which is never removed.")
    trial.recover(top)
    settled_top(top)
    git = Git(top)
    branch = git.line("branch", "--show-current")
    holders = git.line("for-each-ref", "--contains=HEAD", "--format=%(refname)", "refs/heads/").split()
    if not branch and not holders:
        raise Refused("uncommitted", f"{top} has commits that are on no branch. Put them on one first.")
    require_committed(top, tuple(prefix(top, worktree) + name for name in left_out))
    if os.path.isdir(os.path.join(own, "modules")):
        raise Refused("has_submodules", f"{top} holds its submodules' commits. Remove it with `git worktree remove`.")
    outside = Git(common)
    outside.run(f"--git-dir={common}", "worktree", "remove", "--force", top)
    if not branch or len(holders) < 2:
        return False
    outside.run(f"--git-dir={common}", "branch", "--quiet", "-D", branch)
    return True


def _repository_top(folder: str) -> str:
    repository = Tree(real_path(folder), (), PATIENCE).repositories.get(".")
    if not repository:
        raise Refused("no_repository", f"{folder} is not in a git repository.")
    return repository.top


def _registered(git: Git, branch: str) -> str:
    ref = f"refs/heads/{branch}"
    if not git.resolve(ref):  # as a pattern it would match the branches below that name
        return ""
    return git.line("for-each-ref", "--format=%(worktreepath)", ref)
