"""A host's wiring file, `hooks/<host>.json`, and the places that it points to."""

from __future__ import annotations

import json
import os

from continuity import hosts
from continuity.errors import Refused
from continuity.git import worktrees
from continuity.store import paths
from continuity.store.paths import Store
from continuity.structs import Json, Struct


class Wiring(Struct):
    name: str
    engine: str  # the hook's argument. Hosts that share one run an identical command once, whichever files hold it
    folder: str  # in a project
    settings: str  # the file there that gets our hooks
    private: bool = False  # by the host's convention, that file is never committed
    also_reads: tuple[str, ...] = ()  # other settings in that folder, strongest first
    worktrees_share: bool = False  # a linked worktree gets the main worktree's hooks
    worktree_marker: str = ""  # but only if it has the folder too, which this file is put there to make
    user_variable: str  # moves the user's folder
    user_variable_suffix: str = ""
    user_folders: list[str]  # otherwise it is the first of these that exists
    user_settings: str
    user_also_reads: tuple[str, ...] = ()
    comments: bool = False  # the host allows them in its JSON
    rejects_bom: bool = False
    only_keys: tuple[str, ...] = ()  # any other key at the top makes the host ignore the file
    shell: str  # runs hooks on Linux and macOS
    windows_shells: list[str]  # the first of these that is there
    events: dict[str, Json]  # `timeout` in the host's unit, and maybe a `matcher`
    handler: Json | None = None  # further keys of each hook
    turn_end: str  # the event
    switches: list[Json]  # `key` has, or lists, `value`: our hooks are off
    trust: Json | None = None  # the `kind` of record that the host keeps, and its `file` in the user's folder
    oldest: Json | None = None  # `version` of the npm `package` below which our hooks do harm, and `why`
    reports_window: bool = True  # or the model's name tells it
    status_line: str = ""  # the setting
    slash: Json  # `path`, `rivals` of the same name, how it is `typed`, its `arguments` and its file's `frame`
    first_step: str
    project_remark: str = ""
    unattended_remark: str = ""

    @property
    def title(self) -> str:
        return hosts.load(self.name).TRAITS.title

    def for_user(self) -> Place:
        folders = [os.path.expanduser(folder) for folder in self.user_folders]
        folder = next(filter(os.path.isdir, folders), folders[0])
        if chosen := os.environ.get(self.user_variable):
            folder = os.path.join(chosen, self.user_variable_suffix)
        return Place(wiring=self, folder=os.path.abspath(folder), user=True)

    def for_tree(self, tree: str) -> Place:
        return Place(wiring=self, folder=os.path.join(tree, self.folder))

    def for_project(self, store: Store) -> Place:
        return self.for_tree(store.root if self.worktrees_share else store.tree)

    def in_trees(self, root: str) -> list[Place]:
        """Without the user's own file, which a project in the home folder would name too."""
        users = os.path.realpath(self.for_user().path)
        places = map(self.for_tree, worktrees.twins(root))
        return [place for place in places if os.path.realpath(place.path) != users]

    def places(self, root: str) -> list[Place]:
        return [*self.in_trees(root), self.for_user()]

    def siblings(self) -> list[Wiring]:
        return [other for other in map(load, hosts.NAMES) if other.engine == self.engine and other.name != self.name]


class Place(Struct):
    """One of a host's folders, in a working tree or in the user's home."""

    wiring: Wiring
    folder: str
    user: bool = False

    @property
    def path(self) -> str:
        return self.file(self.wiring.user_settings if self.user else self.wiring.settings)

    def file(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def all_settings(self) -> list[str]:
        others = self.wiring.user_also_reads if self.user else self.wiring.also_reads
        return list(dict.fromkeys([self.path, *map(self.file, others)]))


def load(name: str) -> Wiring:
    if name not in hosts.NAMES:
        raise Refused("unknown_host", f"There is no host called {name!r}. Choose from: {', '.join(hosts.NAMES)}.")
    with open(paths.shipped("hooks", f"{name}.json"), "rb") as file:
        return Wiring(name=name, **json.load(file))


def named(names: list[str]) -> list[Wiring]:
    return [load(name) for name in dict.fromkeys(name.lower() for name in names)]
