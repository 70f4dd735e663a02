"""Codex trusts a project first, and then each hook, by its position in its file and a hash of it."""

from __future__ import annotations

import hashlib
import json
import os
import re

from continuity.hosts.setup import Hook, Installation, Setup, path_key
from continuity.store.paths import Store
from continuity.structs import Json
from continuity.system import git_layout
from continuity.text import some
from continuity.untrusted import mapping


class _Codex(Setup):
    TRUST_FILE = "config.toml"

    def distrust(self, records: Json, installation: Installation) -> list[str]:
        if not installation.for_user and not _trusts_project(records, installation.store):
            return ["this folder is not trusted"]
        states = _hook_states(records)
        events_by_cause: dict[str, list[str]] = {}
        for hook in installation.hooks:
            position = map(str, hook.position)
            key = (path_key(installation.path), _snake_case(hook.event), *position)
            cause = _why_skipped(hook, states.get(key, {}), installation)
            if cause:
                events_by_cause.setdefault(cause, []).append(hook.event)
        return [f"{cause} ({some(events)})" for cause, events in events_by_cause.items()]


SETUP = _Codex()


def _trusts_project(records: Json, store: Store) -> bool:
    trusted = set()
    for folder, entry in mapping(records.get("projects")).items():
        if mapping(entry).get("trust_level") == "trusted":
            trusted.add(path_key(folder))
    folders = (*git_layout.ancestors(store.tree), *git_layout.ancestors(store.root))
    return any(path_key(folder) in trusted for folder in folders)


def _hook_states(records: Json) -> dict[tuple[str, ...], Json]:
    """By file, event, group and index."""
    hooks = mapping(records.get("hooks"))
    states: dict[tuple[str, ...], Json] = {}
    for key, state in mapping(hooks.get("state")).items():
        file, *position = key.rsplit(":", 3)
        states[path_key(file), *position] = mapping(state)
    return states


def _why_skipped(hook: Hook, state: Json, installation: Installation) -> str:
    if state.get("enabled") is False:
        return "disabled"
    if "trusted_hash" not in state:
        return "not trusted"
    # Another version may hash differently, so hooks that have run since they were written are trusted.
    if installation.last_fired >= os.path.getmtime(installation.path):
        return ""
    if state["trusted_hash"] != _hash(hook):
        return "changed since you trusted it"
    return ""


def _hash(hook: Hook) -> str:
    identity: Json = {
        "event_name": _snake_case(hook.event),
        "hooks": [{"async": False, **mapping(hook.handler)}],
    }
    if hook.matcher:
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode("utf-8", "replace"))
    return f"sha256:{digest.hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
