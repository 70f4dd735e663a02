"""Merging a line's branch, so that the target gets only a result that has passed its check."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from continuity.errors import Refused
from continuity.git import trial, worktrees
from continuity.git.command import PATIENCE, Git, GitError
from continuity.git.entries import folders_of
from continuity.system.supervising import supervise
from continuity.text import harmless, some

# Whatever the user's settings prefer.
_MERGE = ("-c", "merge.autoStash=false", "merge", "--quiet", "--no-squash", "--no-overwrite-ignore")

# Gets a file as it is in the base, the target and the branch. None leaves its conflict standing.
Resolver = Callable[[list[bytes]], bytes | None]


def merge(
    target: str,
    branch: str,
    check: Callable[[str], bool],
    left_out: tuple[str, ...] = (),
    resolvers: Mapping[str, Resolver] | None = None,
) -> str:
    """Returns the target's new commit. `check` gets the twin of `target` in a tree that holds the result.

    Changes to `left_out`, named from `target`, are not uncommitted work in the line's worktree.
    """
    top = worktrees.settled_top(target)
    prefix = worktrees.prefix(top, target)
    left_out = tuple(prefix + name for name in left_out)
    resolvers = {prefix + name: resolver for name, resolver in (resolvers or {}).items()}
    source = _source(top, branch, left_out)
    git = Git(top)
    before = _position(git, branch)
    into, head, tip = before
    if not head:
        raise Refused("no_commit", f"{top} has no commit to merge into.")
    start = head
    if git.attempt("merge-base", "--is-ancestor", head, tip).returncode == 0:
        start = tip  # no file need be touched

    with trial.borrowed(source, branch, start):
        result = _merged(Git(source), tip, f"Merge branch '{branch}' into {into or 'HEAD'}", head, resolvers)
        _require_room(git, head, result)
        try:
            passed = check(os.path.normpath(os.path.join(source, prefix)))
        finally:
            trial.set_aside(source, left_out)
    if not passed:
        raise Refused("check_failed", f"The check fails on the result of merging {branch}. Nothing was merged.")
    if _position(git, branch) != before:
        raise Refused("target_moved", f"{top} or {branch} moved during the check. Nothing was merged; try again.")
    _require_room(git, head, result)
    try:
        git.run(*_MERGE, "--ff-only", result)
    except GitError:
        if git.resolve("HEAD") != result:  # else only a post-merge hook went wrong
            raise
    return result


def _source(top: str, branch: str, left_out: tuple[str, ...]) -> str:
    source = worktrees.holding(top, branch)
    if not source:
        raise Refused("no_worktree", f"No worktree has {branch} checked out, so there is none to run the check in.")
    if source == top:
        raise Refused("same_tree", f"{top} is on {branch} itself. Merge from the tree that is to get the work.")
    trial.recover(source)
    worktrees.settled_top(source)
    worktrees.require_committed(source, left_out)
    return source


def _position(git: Git, branch: str) -> tuple[str, str, str]:
    return git.line("branch", "--show-current"), git.resolve("HEAD"), git.resolve(f"refs/heads/{branch}")


def _merged(git: Git, tip: str, message: str, head: str, resolvers: Mapping[str, Resolver]) -> str:
    """Under the user's own hooks, drivers, identity and key."""
    argv = git.argv(*_MERGE, "--ff", "--commit", "--no-edit", "-m", message, tip)
    ran = supervise(argv, git.folder, git.environment, PATIENCE, end_leftovers=False)
    if ran.passed:
        return git.resolve("HEAD")
    conflicts = git.entries("diff", "--name-only", "--diff-filter=U", "-z")
    left = [path for path in conflicts if path not in resolvers or not _resolve(git, path, resolvers[path])]
    if left:
        names = harmless(some(left, 20))
        fix = f"Resolve it in {git.folder}, with `git merge {head[:12]}`."
        raise Refused("conflict", f"The merge conflicts in {names}. Nothing was changed. {fix}")
    if conflicts:
        argv = git.argv("commit", "--quiet", "-m", message)
        ran = supervise(argv, git.folder, git.environment, PATIENCE, end_leftovers=False)
    if not ran.passed:
        raise Refused("merge_refused", f"Git did not make the merge, and nothing was changed:\n{ran.output.strip()}")
    return git.resolve("HEAD")


def _resolve(git: Git, path: str, resolver: Resolver) -> bool:
    stages = [row.split()[:2] for row in git.entries("ls-files", "--unmerged", "-z", "--", f":(literal){path}")]
    modes = {mode for mode, _ in stages}
    if len(stages) != 3 or len(modes) != 1:
        return False
    data = resolver([git.run("cat-file", "blob", blob) for _, blob in stages])
    if data is None:
        return False
    blob = git.line("hash-object", "-w", "--stdin", stdin=data)
    git.run("update-index", "--cacheinfo", modes.pop(), blob, path)
    git.run("checkout-index", "--force", "--index", "--", path)
    return True


def _require_room(git: Git, head: str, result: str) -> None:
    """Git would refuse most of these too, but only after the check, and without our being able to name them."""
    rows = git.entries("diff-tree", "-r", "-z", "--name-status", "--no-renames", head, result)
    incoming = dict(zip(rows[1::2], rows[::2], strict=True))
    local = set(worktrees.uncommitted(git.folder))
    blocked = []
    for path, status in incoming.items():
        file = os.path.join(git.folder, path)
        ignored = status == "A" and os.path.isfile(file) and incoming.keys().isdisjoint(folders_of(path))
        if ignored or not local.isdisjoint([path, *folders_of(path)]):
            blocked.append(path)
    if blocked:
        names = harmless(some(blocked, 20))
        raise Refused("local_changes", f"The merge would overwrite local changes to {names}. Commit or move them.")
