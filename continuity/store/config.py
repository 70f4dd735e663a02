"""Settings and their defaults. Durations are seconds; `guard.handoff_at` is `guard_handoff_at` here."""

from __future__ import annotations

from continuity.record import Json, Record


class Config(Record):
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
