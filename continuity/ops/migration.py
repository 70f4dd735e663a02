"""Moving into the record what format 1 kept in `.continuity/run/`, or what a tree kept before it had a repository.

Each step can be run again, so after a kill the next command or hook finishes the move.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from continuity.errors import Refused
from continuity.git.repository import GitError
from continuity.git.tree import Tree
from continuity.ops.automations import lifecycle
from continuity.ops.lines import versions
from continuity.ops.project import Project
from continuity.store import database, faults, files, notes
from continuity.store.database import Database
from continuity.store.paths import DATABASE, Store
from continuity.store.rows import Version
from continuity.system import filesystem, process_tree

_MOVING = "moving.db"
_LEFT_BEHIND = (".gitignore", "cache", "documents.lock", _MOVING, f"{DATABASE}-journal")


def bring_up_to_date(store: Store, patience: float = 60) -> None:
    """Where nothing can be written, readers look at the old place."""
    for folder in store.former_records():
        if store.is_writable() and not os.path.islink(folder) and not _is_planted(folder, patience):
            _move(store, folder, patience)


def _is_planted(folder: str, patience: float) -> bool:
    """What a repository brought along must not pass for something that was sealed on this machine."""
    repository = Tree(_owner(folder).root, (), patience).repositories.get(".")
    with suppress(GitError):
        return bool(repository and repository.git("ls-files", "--", folder))
    return False


def _owner(folder: str) -> Store:
    """Each worktree of a bare repository used to have a store of its own."""
    return Store(os.path.dirname(os.path.dirname(folder)))


def _move(store: Store, folder: str, patience: float) -> None:
    db = database.connect(store, patience)  # made before the lock, which making it takes
    with files.documents_locked(store, patience):
        if not os.path.isdir(folder):
            return
        # Before the config is read: that renews a cache, and an old runner would load new code to fill it again.
        environments = _end_runners(os.path.join(folder, DATABASE), patience)
        project = Project(store, patience=patience)
        project.db = db
        _take_in_database(project, folder, {})  # which a killed move left; an earlier release may have made a new one
        _retire_database(project, folder)
        for name in set(os.listdir(folder)).difference(_LEFT_BEHIND, [DATABASE]):
            _move_files(os.path.join(folder, name), store.run_path(name))
        owner = _owner(folder)
        for line in notes.lines(owner):
            with suppress(Refused):  # an unreadable file stays as it is, and `state` says so
                notes.take_in(owner, line)
        _take_in_database(project, folder, environments)
        with _unless_in_use():
            shutil.rmtree(folder)


@contextmanager
def _unless_in_use() -> Iterator[None]:
    """On Windows a running hop's log can only be copied. The first command after that hop finishes the move."""
    try:
        yield
    except OSError as error:
        if not filesystem.is_in_use(error):
            raise


def _end_runners(path: str, patience: float) -> dict[str, dict[str, str]]:
    """Though not their hops. Returns the environment that each had.

    A runner that we cannot end leaves by itself, and starts nothing, once the database has lost its name.
    """
    if not os.path.exists(path):
        return {}
    environments = {}
    with suppress(sqlite3.DatabaseError), closing(database.copy_of(path, patience)) as old:
        for automation in old.automations.active():
            if automation.runner:
                environments[automation.id] = process_tree.end_alone(automation.runner)
    return environments


def _take_in_database(project: Project, folder: str, environments: dict[str, dict[str, str]]) -> None:
    moving = os.path.join(folder, _MOVING)
    if not os.path.exists(moving):
        return
    with closing(database.copy_of(moving, project.patience)) as old, project.db.transaction():
        _take_in(project, old, _owner(folder))
        for automation in old.automations.active():
            if environments.get(automation.id):
                lifecycle.start_runner(project, automation, environments[automation.id])
    os.unlink(moving)


def _retire_database(project: Project, folder: str) -> None:
    path = os.path.join(folder, DATABASE)
    if not os.path.exists(path):
        return
    try:
        with closing(database.copy_of(path, project.patience)) as old:  # which undoes what a runner had half written
            old.verify()
    except sqlite3.DatabaseError as error:
        if database.explain(error).reason != "damaged_run_state":
            raise
        aside = project.store.run_path(f"{DATABASE}.damaged-{os.urandom(4).hex()}")
        shutil.move(path, aside)
        project.db.rescue_from(aside)
        faults.record(project.store, f"moving {path}, which is damaged and is now {aside}", error.with_traceback(None))
        return
    filesystem.replace(path, os.path.join(folder, _MOVING))


def _move_files(source: str, target: str) -> None:
    """One by one, so that a running hop keeps writing to its log."""
    if os.path.islink(source):
        return
    if os.path.isfile(source):
        files.private_folder(os.path.dirname(target))
        with _unless_in_use():
            shutil.move(source, target)
    elif os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
        for name in os.listdir(source):
            _move_files(os.path.join(source, name), os.path.join(target, name))


def _take_in(project: Project, old: Database, owner: Store) -> None:
    for mark in old.marks.all():
        if mark.salvage:
            mark.salvage = project.store.run_path("salvage", os.path.basename(mark.salvage))
            old.marks.put(mark)
    for line in old.versions.lines():
        _merge_versions(project, old.versions.on_line(line), owner, was_format_1=old.found_format == 1)
    project.db.absorb(old)


def _merge_versions(project: Project, found: list[Version], owner: Store, was_format_1: bool) -> None:
    line = found[0].line
    known = project.db.versions.on_line(line)
    times = {version.time for version in known}
    new = [version for version in found if version.time not in times]
    if not new:
        return
    if owner.root != project.store.root:
        for version in new:
            version.tree = owner.root
    merged = known + new
    if known:
        merged.sort(key=lambda version: version.time)
    # In format 1, deleting its file was the way to remove a line. If the file comes back, so does the line.
    deleted = was_format_1 and not known and not os.path.lexists(owner.bundle_path(line))
    for number, version in enumerate(merged, 1):
        version.number = number
        project.db.versions.put(version)
        if not deleted:
            versions.supersede(project, version, {version.digest})
    if deleted:
        versions.mark_removed(project, line, set())
