"""Uncommitted changes, kept under `refs/continuity/` before an unattended session starts."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress

from continuity.git.repository import GitError, Repository, Status
from continuity.system.git_layout import git_dirs

KEPT = 20
_LARGEST = 8 << 20  # of the untracked files
_AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "continuity"), ("EMAIL", "continuity@localhost"))
}


def ref(name: str) -> str:
    return f"refs/continuity/{name}"


def save(repository: Repository, status: Status, untracked: list[str], name: str, order: float) -> None:
    """Works on a copy of the index, so the user's staging, stash and branch stay as they are."""
    import git

    command = git.Git(repository.top)
    with tempfile.TemporaryDirectory() as folder:
        with suppress(FileNotFoundError):
            shutil.copy2(os.path.join(git_dirs(repository.top)[0], "index"), folder)
        command.update_environment(GIT_INDEX_FILE=os.path.join(folder, "index"), **_AUTHOR)
        command.set_persistent_git_options(c=[f"core.hooksPath={os.devnull}", "core.fsmonitor=false"])
        try:
            command.add("--update")
            small = [path for path in untracked if os.lstat(os.path.join(repository.top, path)).st_size < _LARGEST]
            command.update_index("--add", "--", *small)
            parents = ["-p", status.commit] if status.commit else []
            # The subject sorts snapshots that were made within one second.
            subject = f"{order:.3f} uncommitted changes before automation {name}"
            command.update_ref(
                ref(name), command.commit_tree(command.write_tree(), *parents, "--no-gpg-sign", m=subject)
            )
            for old in command.for_each_ref("--sort=-subject", "--format=%(refname)", ref("")).split()[KEPT:]:
                command.update_ref("-d", old)
        except git.GitCommandError as error:
            raise GitError(str(error.stderr).strip()) from None
