"""`--worktree`: a worktree and a branch of the line's own."""

from __future__ import annotations

import os
import sys

from continuity.errors import Refused
from continuity.git import worktrees
from continuity.ops.automations import processes
from continuity.ops.lines import places
from continuity.ops.project import Project
from continuity.ops.sealing import commands
from continuity.ops.sealing.commands import Changes
from continuity.store import files
from continuity.system import git_layout, shell_run
from continuity.text import harmless

_PREPARED = "continuity-prepared"


def provide(project: Project, line: str) -> Project:
    """Returns the project as seen from there. A line that is in a linked worktree already stays in it."""
    there = places.project_of(project, line)
    root = project.store.root
    if there.store.tree == root:
        there = project.in_tree(_add(project, line))
        commands.hand_off(there, line, Changes(keys={}))
    if there.tree().branches().get(".") == worktrees.branch_for(line):
        _prepare(there)
    return there


def _add(project: Project, line: str) -> str:
    """Inside the project, since hosts run hooks only in folders that their user trusts."""
    root = project.store.root
    top = git_layout.top_of(root)
    branch = worktrees.branch_for(line)
    folder = project.store.path("worktrees")
    files.private_folder(folder)
    return worktrees.add(top, os.path.join(folder, branch.partition("/")[2]), branch) + root[len(top) :]


def _prepare(project: Project) -> None:
    """Once, or again if it failed."""
    script = project.config.automation_setup
    tree = project.store.tree
    own, _ = git_layout.git_dirs(git_layout.top_of(tree))
    marker = os.path.join(own, _PREPARED)
    if not script or os.path.exists(marker):
        return
    print(harmless(f"$ {script}"), file=sys.stderr, flush=True)
    environment = processes.clean_environment() | {"PWD": tree}
    ran = shell_run.run(script, tree, environment, project.config.automation_timeout, echo=sys.stderr.write)
    if not ran.passed:
        raise Refused("setup_failed", f"automation.setup failed in {tree}. Mend it, and run this again.")
    files.write_text(marker, "")
