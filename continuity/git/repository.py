"""Read-only questions to one repository."""

from __future__ import annotations

import os

from continuity.git.command import REDIRECTING as REDIRECTING
from continuity.git.command import Git
from continuity.git.command import GitError as GitError
from continuity.structs import Struct
from continuity.system.git_layout import git_dirs

_UNDERWAY = {
    "rebase-merge": "rebase in progress",
    "rebase-apply": "rebase in progress",
    "MERGE_HEAD": "merge in progress",
    "CHERRY_PICK_HEAD": "cherry-pick in progress",
    "REVERT_HEAD": "revert in progress",
    "BISECT_LOG": "bisect in progress",
}
_PATH_FIELD = {"1": 8, "u": 10, "?": 1}
_HISTORY = 2000


class Status(Struct):
    branch: str = ""  # empty when detached
    commit: str = ""  # empty before the first one
    changed: list[str]  # relative to the repository's top
    untracked: list[str]
    remarks: list[str]
    error: str = ""


class Repository:
    """The part of the repository at `top` that lies in `folder`, less the names in `left_out`."""

    def __init__(self, top: str, folder: str, left_out: tuple[str, ...], patience: float) -> None:
        self.top, self.patience = top, patience
        self.prefix = "" if folder == top else os.path.relpath(folder, top).replace(os.sep, "/") + "/"
        excluded = (f":(exclude,literal){self.prefix}{name}" for name in left_out)
        self.pathspec = ("--", f":(literal){self.prefix}" if self.prefix else ".", *excluded)

    def git(self, *arguments: str, stdin: str = "") -> str:
        output = Git(self.top, self.patience).run(*arguments, stdin=stdin.encode("utf-8", "surrogateescape"))
        return output.decode("utf-8", "surrogateescape")

    def status(self) -> Status:
        status = Status(changed=[], untracked=[], remarks=[])
        options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "-z")
        try:
            entries = self.git("status", *options, *self.pathspec).split("\0")
        except GitError as error:
            status.error = str(error)
            return status
        for entry in entries:
            if entry.startswith("# branch.oid "):
                status.commit = entry.split(" ", 2)[2].replace("(initial)", "")
            elif entry.startswith("# branch.head "):
                status.branch = entry.split(" ", 2)[2].replace("(detached)", "")
            elif entry[:1] in _PATH_FIELD:
                group = status.untracked if entry[0] == "?" else status.changed
                group.append(entry.split(" ", _PATH_FIELD[entry[0]])[-1])
        own, common = git_dirs(self.top)
        status.remarks = [remark for name, remark in _UNDERWAY.items() if os.path.exists(os.path.join(own, name))]
        status.remarks += ["shallow"] * os.path.exists(os.path.join(common, "shallow"))
        status.remarks += ["SHA-256"] * (len(status.commit) == 64)
        return status

    def commits_since(self, commits: set[str]) -> dict[str, int]:
        """For each commit in HEAD's recent history, how many have come since: one call, however many lines ask."""
        rows = (row.split() for row in self.git("rev-list", "--parents", f"-n{_HISTORY}", "HEAD", "--").splitlines())
        parents = {row[0]: row[1:] for row in rows}
        counts = {"": len(parents)}
        for commit in commits & parents.keys():
            reached, queue = {commit}, [commit]
            while queue:
                fresh = [parent for parent in parents[queue.pop()] if parent in parents and parent not in reached]
                reached.update(fresh)
                queue += fresh
            counts[commit] = len(parents) - len(reached)
        return counts

    def same_content(self, commits: set[str], head: str) -> set[str]:
        """Those of `commits` that hold what `head` holds, whatever amends, rebases or squashes lie between."""
        pairs = "".join(f"{commit} {head}\n" for commit in commits if commit)
        output = self.git("diff-tree", "--stdin", "--always", "-r", "--raw", *self.pathspec, stdin=pairs)
        rows = [*output.splitlines(), ""]
        same = {row for index, row in enumerate(rows[:-1]) if row in commits and not rows[index + 1].startswith(":")}
        if "" in commits and not self.git("rev-list", "-n1", "HEAD", *self.pathspec):
            same.add("")
        return same

    def committed(self, path: str) -> str:
        """A file's text at HEAD; empty if it has none there."""
        try:
            return self.git("cat-file", "blob", f"HEAD:{self.prefix}{path}")
        except GitError:
            return ""

    def has_blob_of(self, path: str) -> bool:
        """Whether a file's present content was ever staged, committed or stashed."""
        try:
            self.git("cat-file", "-e", self.git("hash-object", "--", self.prefix + path).strip())
        except GitError:
            return False
        return True

    def any_branch_has(self, path: str) -> bool:
        try:
            refs = self.git("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes").split()
            wanted = "".join(f"{commit}:{self.prefix}{path}\n" for commit in refs)
            return "blob" in self.git("cat-file", "--batch-check=%(objecttype)", stdin=wanted).splitlines()
        except GitError:
            return False

    def lacks_work_of(self, branch: str) -> bool:
        """Whether a branch has changes that HEAD has not, by a merge or a squash. False if there is no such branch."""
        names = ("diff", "--name-only", "--no-renames", "-z")
        try:
            its_own = self.git(*names, f"HEAD...refs/heads/{branch}", *self.pathspec).split("\0")
            differing = self.git(*names, "HEAD", f"refs/heads/{branch}", *self.pathspec).split("\0")
        except GitError:
            return False
        return any(set(its_own).intersection(differing))
