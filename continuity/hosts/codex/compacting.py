"""When Codex compacts."""

from __future__ import annotations

import os

from continuity.hosts import codex, compacting
from continuity.hosts.compacting import Situation
from continuity.structs import Json
from continuity.system import git_layout
from continuity.untrusted import count, mapping, within

_KEY = "model_auto_compact_token_limit"
_DEFAULT_WINDOW = 272_000
_SYSTEM = "/etc/codex"


def live_files(situation: Situation) -> list[str]:
    return []


def compacts_at(situation: Situation) -> int:
    """A window that the settings choose is in the transcript already."""
    by_window = (situation.window or _DEFAULT_WINDOW) * 9 // 10
    for layer in reversed(_layers(situation)):
        if _KEY in layer:  # the parser is slow to load
            limit = count(_parsed(layer).get(_KEY))
            if limit:
                return min(limit, by_window)
    return by_window


def _layers(situation: Situation) -> list[str]:
    """As TOML, weakest first."""
    home = codex.user_folder()
    layers = [_read(_SYSTEM, "config.toml"), _read(home, "config.toml")]
    profile = situation.option("--profile -p")
    if profile:
        layers.append(_read(home, f"{profile}.config.toml"))
    layers += _project_layers(situation, layers)
    layers += situation.options("--config -c")
    layers.append(_read(_SYSTEM, "managed_config.toml"))
    return layers


def _project_layers(situation: Situation, users: list[str]) -> list[str]:
    top = git_layout.top_of(situation.folder) or situation.folder
    folders = git_layout.ancestors(situation.folder)
    layers = []
    for folder in reversed(folders[: folders.index(top) + 1]):
        layer = _read(folder, ".codex", "config.toml")
        if _KEY in layer and _is_trusted([folder, top, situation.main_tree()], users):
            layers.append(layer)
    return layers


def _is_trusted(folders: list[str], users: list[str]) -> bool:
    """The nearest folder that has a record decides."""
    from continuity.hosts.setup import path_key

    records = {}
    for layer in users:
        for folder, record in within(_parsed(layer), "projects").items():
            records[path_key(folder)] = mapping(record)
    for folder in map(path_key, folders):
        if folder in records:
            return records[folder].get("trust_level") == "trusted"
    return False


def _read(*parts: str) -> str:
    return compacting.text_in(os.path.join(*parts))


def _parsed(source: str) -> Json:
    import tomllib

    try:
        return tomllib.loads(source)
    except (ValueError, RecursionError):
        return {}
