"""What a tool call sets out to write: working trees, files in them, and bundles."""

from __future__ import annotations

import os
import re

from continuity.hosts.values import Call
from continuity.ops.project import NOT_CONTENT, Project
from continuity.store import paths
from continuity.store.paths import DESK, STORE, Store
from continuity.structs import Struct
from continuity.system import real_path

_BUNDLE_IN_A_WORD = r"\.continuity[-/\\](?:lines|drafts)[/\\]([^/\\]+?)\.md\b"
# These may name a bundle without changing it.
_ONLY_LOOK = ("cat", "diff", "echo", "git", "grep", "head", "ls", "printf", "rg", "tail", "wc")
# The options of the sealing commands that take no value. Asking click would double a hook's cost, so a test does.
SWITCHES = ("--new-goal", "--json", "--force", "--merge")


class Targets(Struct):
    trees: list[str]
    files: list[str]  # content, from the top of its tree
    lines: list[str]  # whose bundles it edits
    sealing: list[str]  # lines that it runs a sealing command on
    copy: str = ""  # the line whose bundle it edits in the wrong place: a worktree's copy, or outside its sandbox


def of(project: Project, call: Call) -> Targets:
    store = project.store
    targets = Targets(trees=[], files=[], lines=[], sealing=[])
    if call.writes:
        for path in call.paths:
            _add_path(store, targets, path)
    if call.writes and not call.only_paths:
        targets.trees.append(store.tree)
        targets.trees += _trees_of(store, call.places)
    if "continuity" in call.shell.lower():
        _add_commands(targets, call)
    targets.lines = _as_known(project, targets.lines)
    targets.sealing = _as_known(project, targets.sealing)
    targets.trees = list(dict.fromkeys(targets.trees))
    return targets


def _as_known(project: Project, spellings: list[str]) -> list[str]:
    if not spellings:
        return []
    from continuity.ops.lines import in_force
    from continuity.store import names

    known = in_force.listed(project)
    return [names.same(known, name) or name for name in spellings if not names.fault(name)]


def _trees_of(store: Store, places: tuple[str, ...]) -> list[str]:
    """What is in none of the store's trees counts for the one that the command starts in."""
    folders = {_folder_of(place.replace("\0", "")) for place in places}
    return [_tree_of(store, folder) for folder in sorted(folders)]


def _add_path(store: Store, targets: Targets, path: str) -> None:
    path = real_path(path.replace("\0", ""))
    tree = _tree_of(store, _folder_of(path))
    if not paths.is_within(path, tree):
        return
    parts = os.path.relpath(path, tree).split(os.sep)
    line, extension = os.path.splitext(parts[-1])
    if extension == ".md" and _is_edited_at(store, line, path):
        targets.lines.append(line)
    elif extension == ".md" and parts[:-1] == [STORE, "lines"]:
        targets.copy = line
    elif parts[0] != STORE:
        targets.trees.append(tree)
        if parts[0] not in NOT_CONTENT:
            targets.files.append("/".join(parts))


def _folder_of(path: str) -> str:
    if os.path.isdir(path):
        return path
    return os.path.dirname(path)


def _tree_of(store: Store, folder: str) -> str:
    if folder == store.tree:
        return folder
    owner = paths.find(folder)
    if owner and owner.root == store.root:
        return owner.tree
    return store.tree


def _is_edited_at(store: Store, line: str, path: str) -> bool:
    if path == store.draft_path(line):
        return True
    return path == store.bundle_path(line) and not store.drafts.endswith(DESK)


def _add_commands(targets: Targets, call: Call) -> None:
    from continuity.shell.classify import own_commands

    for words in call.commands:
        ours = own_commands((words,))
        for arguments in ours:
            targets.sealing += _sealed_by(arguments)
        if call.writes and not ours and words[0] not in _ONLY_LOOK:
            for word in words:
                targets.lines += re.findall(_BUNDLE_IN_A_WORD, word)


def _sealed_by(words: tuple[str, ...]) -> list[str]:
    """The line that a command of ours seals, if it seals one."""
    operands = []
    options = {}
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if not word.startswith("-"):
            operands.append(word)
        elif equals:
            options[name] = value
        elif word.startswith("--") and word not in SWITCHES:
            options[word] = next(rest, "")
    if operands[:1] == ["import"] and "--line" in options:
        return [options["--line"]]
    if operands[:1] in (["handoff"], ["done"]):
        return operands[1:2]
    return []
