"""Reading a host's own records of what its user trusts. We never write them."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator

from continuity.ops.doctor.finding import Finding, fault
from continuity.ops.install import settings
from continuity.ops.install.settings import Hook
from continuity.ops.install.wiring import Place
from continuity.store import paths
from continuity.store.paths import Store
from continuity.structs import Json
from continuity.text import some
from continuity.untrusted import mapping


def check(place: Place, hooks: list[Hook], store: Store, last_fired: float) -> Iterator[Finding]:
    """Only what the records prove."""
    host = place.wiring
    if host.trust:
        file = host.for_user().file(host.trust["file"])
        reader = {"each_hook": _each_hook, "folders": _folders}[host.trust["kind"]]
        for cause in reader(settings.values(file, host), place, hooks, store, last_fired):
            yield fault("untrusted", f"{host.title} skips our hooks: {cause}, says {file}.", host.first_step)


def _each_hook(records: Json, place: Place, hooks: list[Hook], store: Store, last_fired: float) -> Iterator[str]:
    """The project must be trusted, and then each hook, by its position in its file and a hash of it."""
    projects = {_key(folder): mapping(entry) for folder, entry in mapping(records.get("projects")).items()}
    folders = (*paths.ancestors(store.tree), *paths.ancestors(store.root))
    if not place.user and all(projects.get(_key(each), {}).get("trust_level") != "trusted" for each in folders):
        yield "this folder is not trusted"
        return
    states = {}
    for key, state in mapping(mapping(records.get("hooks")).get("state")).items():
        file, *position = key.rsplit(":", 3)
        states[_key(file), *position] = mapping(state)
    # A hash may be made differently by another version, so hooks that have run since they were written are trusted.
    unproven = last_fired < os.path.getmtime(place.path)
    causes: dict[str, list[str]] = {}
    for hook in hooks:
        event = re.sub("(?<=.)([A-Z])", r"_\1", hook.event).lower()
        state = states.get((_key(place.path), event, str(hook.group), str(hook.index)), {})
        if state.get("enabled") is False:
            causes.setdefault("disabled", []).append(hook.event)
        elif "trusted_hash" not in state:
            causes.setdefault("not trusted", []).append(hook.event)
        elif unproven and state["trusted_hash"] != _hash(event, hook):
            causes.setdefault("changed since you trusted it", []).append(hook.event)
    yield from (f"{cause} ({some(events)})" for cause, events in causes.items())


def _hash(event: str, hook: Hook) -> str:
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    identity = {"event_name": event, **matcher, "hooks": [{"async": False, **hook.handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def _folders(records: Json, place: Place, hooks: list[Hook], store: Store, last_fired: float) -> Iterator[str]:
    """The nearest rule decides. With none, the host asks, or an editor or a variable vouches for the folder."""
    rules = {_key(os.path.dirname(key) if rule == "TRUST_PARENT" else key): rule for key, rule in records.items()}
    nearest = next(filter(None, (rules.get(_key(folder)) for folder in paths.ancestors(store.tree))), "")
    if nearest == "DO_NOT_TRUST" and not place.user:
        yield "this folder is not trusted"


def _key(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))
