"""What the user's own settings for a host let the first hop of a `run` or an `auto add` do."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.hosts import setup
from continuity.ops.automations import inheritance, launchers, launching
from continuity.ops.install import layouts, settings
from continuity.ops.project import Project
from continuity.store.rows import Automation


def settle(project: Project, hop: Automation) -> None:
    """Refuses one that could do nothing."""
    inheritance.from_settings(project, hop)
    try:
        launching.require_editing(project, hop)
        _require_trust(project, hop)
    except Refused as error:
        raise Refused(error.reason, f"No session starts on {hop.line}: {error.message}.") from None


def _require_trust(project: Project, hop: Automation) -> None:
    host_setup = setup.load(hop.host)
    if not host_setup.TRUST_FILE or not launchers.of(hop).HEADLESS:
        return
    (host,) = layouts.named([hop.host])
    place = host.for_user()
    why = host_setup.refuses_headless(
        records=settings.values(place.file(host_setup.TRUST_FILE), host),
        user_settings=settings.values(place.path, host),
        arguments=launching.own_arguments(project, hop),
        tree=hop.tree,
    )
    if why:
        raise Refused("untrusted", why)
