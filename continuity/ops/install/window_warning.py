"""Saying so where the guard cannot know when a host compacts, and so may never hand off."""

from continuity.ops.install.layouts import Layout
from continuity.store.config import Config

FIX = "Set `guard: {window: 200000}`, with your model's context window, in .continuity/config.yaml."


def cause(host: Layout, config: Config, known: bool | None = None) -> str:
    """`known` is what a session has shown, if any has. Empty if all is well."""
    if known is None:
        known = host.reports_window
    if known or config.guard_window:
        return ""
    return (
        f"The guard does not know the context window of {host.title}, "
        f"which may compact before the handoff point of {config.guard_handoff_at:,} tokens."
    )
