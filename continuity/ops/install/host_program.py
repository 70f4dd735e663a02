"""What can be known of a host's program without starting it."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.hosts import setup
from continuity.ops.install.layouts import Layout
from continuity.system import programs


def is_present(host: Layout) -> bool:
    return bool(_on_path(host)) or os.path.isdir(host.for_user().folder)


def too_old(host: Layout) -> str:
    """Why our hooks would harm the version that is on PATH; empty if they would not, or its version is unknown."""
    program = _on_path(host)
    if not program:
        return ""
    return setup.load(host.name).too_old(program)


def _on_path(host: Layout) -> str | None:
    command = hosts.load(host.name).TRAITS.command
    if not command:
        return None
    return programs.find(command)
