"""Putting our hooks into hosts' settings, and taking them out. What differs by host is in `hooks/<host>.json`."""

from continuity import hosts
from continuity.ops.install import settings, wiring


def installed_hosts(root: str) -> list[str]:
    """The hosts that have our hooks for the store in `root`, in the project's settings or in the user's."""
    return [name for name in hosts.NAMES if settings.hooked(wiring.load(name).places(root))]
