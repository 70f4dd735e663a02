"""A commit that is made from an index of its own, as by `git commit --only`, under the user's hooks."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress

from continuity.errors import Refused
from continuity.git import entries, staging
from continuity.git.command import NO_HOOKS, Git, failure
from continuity.git.entries import ABSENT, Entry
from continuity.system.git_layout import git_dirs
from continuity.system.supervising import supervise

_FATAL = 128  # git's own failure, such as a missing identity or key. After a hook's refusal it exits 1.


class Draft:
    def __init__(
        self, git: Git, head: str, scratch: str, message: str, time_limit: float, on_wait: Callable[[], bool] | None
    ) -> None:
        self._head = head
        self._index = os.path.join(scratch, "index")
        self._git = git.with_index(self._index)
        self._subject = message.strip().partition("\n")[0].strip()
        self._message = os.path.join(scratch, "message")
        self._time_limit = time_limit
        self._deadline = time.monotonic() + time_limit
        self._on_wait = on_wait
        with open(self._message, "w", encoding="utf-8", errors="replace") as file:
            file.write(message)

    def stage(self, wanted: dict[str, Entry]) -> set[str]:
        """Returns the paths at which the working tree holds something else."""
        # The user's index knows which files are unchanged, and which a sparse checkout leaves out.
        with suppress(FileNotFoundError):
            shutil.copy2(os.path.join(git_dirs(self._git.folder)[0], "index"), self._index)
        self._start_from(self._head)
        staging.put(self._git, wanted)
        differing = self._git.entries("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        return {path.rstrip("/") for path in differing}

    def commit(self) -> str:
        """Returns what a refusing hook said; empty if the commit was made."""
        git = self._git
        argv = git.argv("commit", "--quiet", "--cleanup=whitespace", f"--file={self._message}")
        time_left = self._deadline - time.monotonic()
        # What a post-commit hook starts in the background is meant to go on.
        ran = supervise(argv, git.folder, git.environment, time_left, on_wait=self._on_wait, end_leftovers=False)
        # Git may end badly with the commit made, as when a post-commit hook hangs.
        if ran.passed or self._is_last_commit():
            self._withdraw_if_overtaken()
            return ""
        if ran.stopped:
            raise Refused("stopped", "The commit was stopped while its hooks ran.")
        if ran.timed_out:
            return f"{ran.output}\nThe commit's hooks did not finish within {self._time_limit:g} s.".strip()
        if ran.code == _FATAL:
            raise failure(ran.output.encode())
        return ran.output.strip() or "A commit hook refused, and printed nothing."

    def correct(self, wanted: dict[str, Entry]) -> str:
        """Amends the commit where hooks have made it hold something else, and returns it."""
        made = self._git.resolve("HEAD")
        if self._git.resolve("HEAD^") != self._head:  # a hook has committed too
            return made
        held = entries.of_commit(self._git, made)
        wrong = {path: entry for path, entry in wanted.items() if held.get(path, ABSENT) != entry}
        if wrong:
            self._start_from(made)
            staging.put(self._git, wrong)
            self._git.run(*NO_HOOKS, "commit", "--quiet", "--amend", "--no-edit", "--allow-empty", "--cleanup=verbatim")
        return self._git.resolve("HEAD")

    def _start_from(self, commit: str) -> None:
        if commit:
            self._git.run(*NO_HOOKS, "read-tree", "--reset", commit)
        else:
            self._git.run(*NO_HOOKS, "read-tree", "--empty")

    def _is_last_commit(self) -> bool:
        if self._git.resolve("HEAD") == self._head:
            return False
        if self._git.resolve("HEAD^{tree}") != self._git.line(*NO_HOOKS, "write-tree"):
            return False
        return self._subject in self._git.line("cat-file", "commit", "HEAD")

    def _withdraw_if_overtaken(self) -> None:
        """On top of a commit that came after we read HEAD, ours would take back all that that one did."""
        made = self._git.resolve("HEAD")
        parent = self._git.resolve(f"{made}^")
        if parent != self._head and self._is_last_commit():
            self._git.run(*NO_HOOKS, "update-ref", "HEAD", parent, made)
            raise Refused("head_moved", f"Somebody else committed in {self._git.folder} just now. Try again.")
