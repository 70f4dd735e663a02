"""What a new version means for its author, and for a successor that was waiting. The caller holds a transaction."""

from __future__ import annotations

import time

from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.ops.automations import lifecycle
from continuity.ops.project import Project
from continuity.ops.sealing.proposals import Author, Effect
from continuity.ops.sessions import binding, messages
from continuity.rules import proposal
from continuity.store.rows import Automation, Version


def credit(
    project: Project, author: Author, version: Version, effect: Effect, bundle: Bundle, content: str, is_new: bool
) -> None:
    """`content` names a manifest of the tree that the handoff covers."""
    project.db.marks.drop_line(version.line)
    if author.hop and author.hop.line == version.line:
        _credit_hop(project, author.hop, effect, bundle)
    if author.session is None:
        return
    with project.changing(author.session) as session:
        if not session.line and len(author.session.edited) < 2:  # several at once name no line
            binding.bind(project, session, version.line)
        if session.line == version.line:
            session.seal_own_line(version.number, content, time.time())
            messages.set_earlier_aside(project, session)
        elif is_new:
            session.create_line(version.line)
        session.drop_edit(version.line)


def _credit_hop(project: Project, hop: Automation, effect: Effect, bundle: Bundle) -> None:
    with lifecycle.changing(project, hop) as current:
        if current.status != "running":
            raise Refused("not_yours", f"Automation {hop.id} is {current.status}, so it may no longer seal its line.")
        if current.wound_up:
            raise Refused("not_yours", f"Automation {hop.id} has ended, so it may no longer seal its line.")
        put_back = proposal.without(bundle.next, proposal.without(current.steps, current.closed_steps))
        current.sealed = True
        current.asked = current.asked or bundle.status == "blocked"
        current.step = effect.given
        current.closed_steps = (*proposal.without(current.closed_steps, put_back), *effect.closed)
        current.dropped_steps = (*current.dropped_steps, *effect.dropped)
        current.tried = tuple(dict.fromkeys([*current.tried, *effect.tried]))


def release_successor(project: Project, line: str) -> None:
    """One that the block held back can be resumed now. Its user has dealt with whatever kept steps from closing."""
    held = project.db.automations.latest_on(line)
    if held is None or held.status != "refused" or held.dismissed:
        return
    with lifecycle.changing(project, held) as current:
        current.idle_hops = 0
    lifecycle.move(project, held.id, "missed", "the line was blocked at its time")
