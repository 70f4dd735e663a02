"""Settings and their defaults. Durations are seconds; `guard.handoff_at` is `guard_handoff_at` here."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.store import cache, files
from continuity.store.paths import STORE, Store, user_cache, user_config
from continuity.structs import Json, Struct

_MAX_BYTES = 64 * 1024
_USER_ONLY = ("automation_", "hosts")


class Config(Struct):
    language: str = "en"
    guard_handoff_at: int = 300_000
    guard_window: int | None = None
    prompt_budget: int = 50
    prompt_probes: int = 3
    lock_enforce: bool = True
    lock_idle: float = 15 * 60
    breakers_enabled: bool = True
    # The rest may come from the user's own file only.
    automation_launcher: str = "auto"
    automation_delay: float = 2 * 60
    automation_until_done: bool = False
    automation_max_hops: int = 3
    automation_max_per_day: int = 20
    automation_timeout: float = 60 * 60
    automation_grace: float = 5 * 60
    automation_backoff: float = 10 * 60
    automation_notify: str | list[str] | None = None
    hosts: Json | None = None  # host -> {"command": str, "args": [str]}, either key optional


def load(store: Store, hosts: tuple[str, ...]) -> tuple[Config, list[Refused]]:
    """The config, with the last good values in place of a file that is wrong, and what is wrong."""
    errors: list[Refused] = []
    shared = _values(store.path("config.yaml"), store.run_path(), False, hosts, errors)
    own = _values(user_config("config.yaml"), user_cache(), True, hosts, errors)
    # The project's cache lies in the repository too, so it is trusted no further than the project's file.
    shared = {key: value for key, value in shared.items() if not key.startswith(_USER_ONLY)}
    return Config(**shared | own), errors


def _values(path: str, cached: str, trusted: bool, hosts: tuple[str, ...], errors: list[Refused]) -> Json:
    if not os.path.isfile(path):
        return {}
    origin = path if trusted else f"{STORE}/config.yaml"

    def values() -> Json:
        if all(row.strip()[:1] in ("", "#") for row in text.split("\n")):
            return {}
        from continuity.store.config_schema import parse

        return parse(text, origin, trusted=trusted, hosts=hosts)

    try:
        text = files.read_text(path, _MAX_BYTES, origin)
        return cache.parsed(cached, "config", text, values)
    except Refused as error:
        errors.append(error)
        return cache.last_parsed(cached, "config")
