"""A hop's first prompt carries its automation's id. One session may claim it, once; any other is stopped there."""

from __future__ import annotations

from continuity.hook.visit import Visit
from continuity.ops import leases, sessions
from continuity.rules.anchor import quote
from continuity.store import lines
from continuity.store.rows import Automation, Session


def claim(visit: Visit, automation_id: str) -> str:
    """Returns the id if this prompt starts the hop. A person who sends it again is just a person."""
    project = visit.project
    # Git is asked before the transaction, which other hooks wait for.
    known = project.db.automations.get(automation_id)
    branches = project.in_tree(known.tree).tree().branches() if known and known.call else {}
    with visit.session() as session:
        if session.automation == automation_id:
            return ""
        hop = project.db.automations.get(automation_id)
        delegated = bool(hop and hop.call and hop.status in ("pending", "delegated"))
        if hop and delegated:
            _start_delegated(visit, hop, branches)
            hop = project.db.automations.get(automation_id)
        if hop and hop.status == "running" and not hop.session:
            _take_over(visit, session, hop)
        else:
            status = ": ".join(filter(None, (hop.status, hop.reason))) if hop else "unknown"
            line = quote(hop.line) if hop else "LINE"
            visit.refusal = visit.phrase("stale_prompt", id=automation_id, status=status, line=line)
    if hop and delegated:
        from continuity.ops import automations, hops

        if visit.refusal:
            automations.set_off(project, hop)
        else:
            hops.prepare(project, hop)
    return automation_id


def _start_delegated(visit: Visit, hop: Automation, branches: dict[str, str]) -> None:
    """The host's scheduler knows nothing of our brakes or our lock, so what a runner would check is checked here."""
    from continuity.ops import automations, hops

    project = visit.project
    if why := automations.brake(project, hop):
        automations.end(project, hop.id, (hop.status,), "refused", why)
    elif branches != hop.branches:
        automations.end(project, hop.id, (hop.status,), "missed", "the tree was on another branch at its time")
    elif holder := hops.begin(project, hop):
        automations.end(project, hop.id, (hop.status,), "missed", f"the lock was held by {leases.describe(holder)}")


def _take_over(visit: Visit, session: Session, hop: Automation) -> None:
    project = visit.project
    sessions.bind(project, session, hop.line)
    session.automation, session.attended, session.calls = hop.id, False, 0
    session.budget = project.budget(lines.load(project.store, hop.line).bundle)
    hop.session = session.id
    project.db.automations.put(hop)
    leases.amend(project, hop.id, owner=session.id, session=session.id)
