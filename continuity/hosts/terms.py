"""On what terms a session runs: its permissions, its provider and its model. Only a hook that hands on loads this.

Each host has a `terms.py` in its package, whose `TERMS` answers for it.
"""

from __future__ import annotations

import importlib
from typing import Protocol

from continuity.hosts.options import Option, Table
from continuity.hosts.values import Event
from continuity.structs import Json, Struct
from continuity.system.command_line import Started
from continuity.untrusted import text, within


class Terms(Struct):
    mode: str = ""
    model: str = ""  # empty leaves it to the host's settings
    pins: tuple[Option, ...] = ()  # options that hold a successor to the rest


class Reader(Protocol):
    OPTIONS: Table
    ASKING_MODES: tuple[str, ...] = ("", "default", "manual")  # which choosing unattended sessions lifts
    READING_MODES: tuple[str, ...] = ("plan",)
    SCHEDULER_MODES: tuple[str, ...] = ()  # as wide as what the host's own scheduler may give a session

    def origin(self, process: Started, event: Event) -> Started:
        """What the user started, given the process that runs its hooks. Raises `Refused` if that cannot be told."""
        return process

    def further_settings(self, options: list[Option]) -> list[str]:
        """Files that the options lay over the user's own settings."""
        return []

    def may_hold_secret(self, option: Option) -> bool:
        if option.rule.takes == "JSON":
            return is_inline(option)
        return option.rule.takes == "TEXT"

    def is_observed(self, option: Option) -> bool:
        """Whether the pins of `observed` take its place."""
        return False

    def configured(self, options: list[Option], settings: list[Json]) -> Terms:
        """What a session would begin with. The strongest settings come first."""

    def observed(self, event: Event, options: list[Option], settings: list[Json]) -> Terms:
        """What a session has now, which its user may have changed. Raises `Refused` if that cannot be told."""


def load(name: str) -> Reader:
    reader: Reader = importlib.import_module(f"{__package__}.{name}.terms").TERMS
    return reader


def is_inline(option: Option) -> bool:
    return option.rule.takes == "JSON" and (option.value or "").lstrip().startswith("{")


def setting(settings: list[Json], *keys: str) -> str:
    """The strongest text that lies under these keys."""
    for found in settings:
        value = within(found, *keys[:-1]).get(keys[-1])
        if text(value):
            return text(value)
    return ""
