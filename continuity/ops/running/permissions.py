"""What the user's own settings for a host let the first hop of a `run` or an `auto add` do."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.ops.automations import inheritance, launchers, launching
from continuity.ops.project import Project
from continuity.ops.running import hosting
from continuity.store.rows import Automation


def settle(project: Project, hop: Automation) -> None:
    """Refuses one that could do nothing."""
    inheritance.from_settings(project, hop)
    try:
        launching.require_editing(project, hop)
        if launchers.of(hop).HEADLESS:
            hosting.require_trust(hop.host, launching.own_arguments(project, hop), hop.tree)
    except Refused as error:
        raise Refused(error.reason, f"No session starts on {hop.line}: {error.message}.") from None
