"""What a tool call sets out to write: working trees, files in them, and bundles."""

from __future__ import annotations

import os
import re

from continuity.hosts.values import Call
from continuity.ops.project import NOT_CONTENT
from continuity.store import paths
from continuity.store.paths import DESK, STORE, Store
from continuity.structs import Struct

_BUNDLE_IN_A_WORD = r"\.continuity[-/\\](?:lines|drafts)[/\\]([^/\\]+?)\.md\b"
# These may name a bundle without changing it.
_ONLY_LOOK = ("cat", "continuity", "diff", "echo", "git", "grep", "head", "ls", "printf", "rg", "tail", "wc")
_SWITCHES = ("--new-goal", "--json", "--force")


class Aim(Struct):
    trees: list[str]
    files: list[str]  # content, from the top of its tree
    lines: list[str]  # whose bundles it edits
    sealing: list[str]  # lines that it runs a sealing command on
    copy: str = ""  # the line whose bundle it edits in the wrong place: a worktree's copy, or outside its sandbox


def of(store: Store, call: Call) -> Aim:
    aim = Aim(trees=[], files=[], lines=[], sealing=[])
    if call.writes:
        for path in call.paths:
            _add_path(store, aim, path)
    if call.writes and call.shell and not (call.only_paths and len(aim.lines) == len(call.paths)):
        aim.trees.append(store.tree)
    if "continuity" in call.shell:
        _add_commands(aim, call)
    if aim.lines or aim.sealing:
        from continuity.store import names

        known = names.listed(store)
        aim.lines, aim.sealing = (
            [names.same(known, name) or name for name in group if not names.fault(name)]
            for group in (aim.lines, aim.sealing)
        )
    aim.trees = list(dict.fromkeys(aim.trees))
    return aim


def _add_path(store: Store, aim: Aim, path: str) -> None:
    path = os.path.realpath(path.replace("\0", ""))
    owner = paths.find(os.path.dirname(path))
    tree = owner.tree if owner and owner.root == store.root else store.tree
    if not paths.is_within(path, tree):
        return
    parts = os.path.relpath(path, tree).split(os.sep)
    line = parts[-1][:-3] if parts[-1].endswith(".md") else ""
    if line and (
        path == store.draft_path(line) or (path == store.bundle_path(line) and not store.drafts.endswith(DESK))
    ):
        aim.lines.append(line)
    elif line and parts[:-1] == [STORE, "lines"]:
        aim.copy = line
    elif parts[0] != STORE:
        aim.trees.append(tree)
        aim.files += ["/".join(parts)] if parts[0] not in NOT_CONTENT else []


def _add_commands(aim: Aim, call: Call) -> None:
    from continuity.shell.classify import subcommand

    for words in call.commands:
        if call.writes and words[0] not in _ONLY_LOOK:
            aim.lines += [name for word in words for name in re.findall(_BUNDLE_IN_A_WORD, word)]
        elif words[0] == "continuity" and (rest := subcommand(words)):
            aim.sealing += _sealed_by(rest[0], rest[1:])


def _sealed_by(command: str, words: tuple[str, ...]) -> list[str]:
    pairs = list(zip(("", *words), words, strict=False))
    if command == "import":
        return [word.removeprefix("--line=") for flag, word in pairs if flag == "--line" or word.startswith("--line=")]
    takes_value = {word for word in words if word.startswith("--") and "=" not in word and word not in _SWITCHES}
    operands = [word for flag, word in pairs if not word.startswith("-") and flag not in takes_value]
    return operands[:1] if command in ("handoff", "done") else []
