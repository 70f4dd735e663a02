"""A stamp records the tree at sealing; comparing it with the tree now gives staleness."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import datetime

from continuity.bundle.values import Bundle
from continuity.git import content
from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.rules import staleness
from continuity.rules.staleness import Drift, Verdict
from continuity.store.notes import timestamp
from continuity.store.paths import STORE
from continuity.store.rows import Mark
from continuity.structs import Json
from continuity.untrusted import mapping, text


def make(tree: Tree, bundle: Bundle, files: list[str]) -> Json:
    heads = {
        name: {"commit": status.commit, "branch": status.branch}
        for name, status in tree.statuses().items()
        if not status.error
    }
    hashes = {path: content.of_listed(tree.path, path) for path in files if not _in_store(path)}
    stamp = {"time": timestamp(), "digest": bundle.digest, **heads.pop(".", {})}
    return stamp | {key: value for key, value in (("repositories", heads), ("files", hashes)) if value}


def _in_store(path: str) -> bool:
    """Sealing changes the store, so a bundle that rested on it would be stale at once."""
    return os.path.normpath(path).split(os.sep)[0] == STORE


def sealed_at(stamp: Json) -> float | None:
    try:
        return datetime.fromisoformat(text(stamp.get("time"))).timestamp()
    except (ValueError, OverflowError):
        return None


def is_inside(path: str) -> bool:
    parts = path.replace("\\", "/").split("/")
    return bool(parts[0]) and ".." not in parts and ":" not in parts[0][:2] and "\0" not in path


def judge(tree: Tree, stamps: dict[str, Json], marks: list[Mark]) -> dict[str, Verdict]:
    """Judges many lines' stamps with the same few git calls, and reads each file once."""
    hashes: dict[str, str] = {}

    def fate(path: str, sealed: object) -> str:
        if path not in hashes:
            hashes[path] = content.of_listed(tree.path, path)
        if hashes[path] == sealed:
            return ""
        return "deleted" if hashes[path] == content.ABSENT else "created" if sealed == content.ABSENT else "changed"

    drifts, verdicts = _drifts(tree, stamps), {}
    for line, stamp in stamps.items():
        files = {path: fate(path, sealed) for path, sealed in mapping(stamp.get("files")).items() if is_inside(path)}
        age = None if (then := sealed_at(stamp)) is None else max(0, time.time() - then)
        verdicts[line] = staleness.judge(age, files, drifts[line], [mark for mark in marks if mark.line == line])
    return verdicts


def _head(stamp: Json, repository: str) -> tuple[str, str] | None:
    head = stamp if repository == "." else mapping(mapping(stamp.get("repositories")).get(repository))
    commit = text(head.get("commit"))
    return (commit, text(head.get("branch"))) if "commit" in head and not commit.strip("0123456789abcdef") else None


def _drifts(tree: Tree, stamps: dict[str, Json]) -> dict[str, list[Drift]]:
    drifts: dict[str, list[Drift]] = {line: [] for line in stamps}
    for name, status in tree.statuses().items():
        heads = {line: head for line, stamp in stamps.items() if not status.error and (head := _head(stamp, name))}
        moved = {line: commit for line, (commit, _) in heads.items() if commit != status.commit}
        fileless = {commit for line, commit in moved.items() if not stamps[line].get("files")}
        counts: dict[str, int] = {}
        same: set[str] = set()
        with suppress(GitError):
            counts = tree.repositories[name].commits_since(set(moved.values())) if moved else {}
            same = tree.repositories[name].same_content(fileless, status.commit) if fileless else set()
        for line, (commit, branch) in heads.items():
            drift = Drift(
                repository=name,
                sealed_branch=branch,
                branch=status.branch,
                commits=counts.get(commit) if line in moved else 0,
                content_moved=commit in fileless and commit not in same,
            )
            drifts[line].append(drift)
    return drifts
