"""Putting our hooks into hosts' settings, and taking them out. What differs by host is in `hooks/<host>.json`."""

import os

from continuity import hosts
from continuity.ops.install import settings, wiring
from continuity.store import enrolment
from continuity.store.paths import Store


def installed_hosts(root: str) -> list[str]:
    """The hosts that have our hooks for the store in `root`, in the project's settings or in the user's."""
    return [name for name in hosts.NAMES if settings.hooked(wiring.load(name).places(root))]


def guarded_hosts(store: Store) -> list[str]:
    """The hosts whose sessions would run our hooks in this working tree."""
    found = []
    for host in map(wiring.load, hosts.NAMES if enrolment.has(store.root) else ()):
        reached = not host.worktree_marker or os.path.isdir(host.for_tree(store.tree).folder)
        if settings.hooked([host.for_user(), *([host.for_project(store)] if reached else [])]):
            found.append(host.name)
    return found
