"""The agent programs, each loaded when it is first needed."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hosts.protocol import Host

NAMES = ("claude", "codex", "gemini", "codebuddy", "workbuddy")


def load(name: str) -> Host:
    module = f"{__name__}.{name}"
    __import__(module)  # `importlib` would cost a hook a millisecond
    return sys.modules[module]
