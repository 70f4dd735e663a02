"""What hops changed, from their checkpoints."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.git.command import GitError
from continuity.ops.project import Project
from continuity.store.rows import Automation


def patch(project: Project, hop: Automation, most_bytes: int | None = None) -> bytes:
    """Its own work alone: neither another's, nor what a check made. It is not masked."""
    if not hop.spans:
        raise Refused("no_checkpoint", f"Automation {hop.id} has no checkpoints: it is {hop.status}.")
    before, after = hop.spans[0]
    checkpoints = project.checkpoints(hop.tree)
    try:
        changed = checkpoints.changed(before, after)
        own = sorted(set(changed) - by_products(project, hop.line))
        if not own:
            return b""
        if own == changed:
            return checkpoints.patch(before, after, most_bytes=most_bytes)
        return checkpoints.patch(before, after, own, most_bytes)
    except GitError as error:
        raise Refused("no_checkpoint", f"The checkpoints of {hop.id} are no longer kept ({error}).") from None


def by_products(project: Project, line: str) -> set[str]:
    """Files that the line's check creates. A hop that runs the check writes them too, but they are not its work."""
    latest = project.db.automations.latest_started_on(line)
    if latest is None:
        return set()
    return set(latest.by_products)
