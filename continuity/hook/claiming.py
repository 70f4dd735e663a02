"""A hop's first prompt carries its automation's id. One session may claim it, once; any other is stopped there."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.lock import leases
from continuity.ops.sessions import binding
from continuity.store import lines
from continuity.store.rows import Automation, Session
from continuity.text import quote


def claim(hook: Invocation, automation_id: str) -> str:
    """Returns the id if this prompt starts the hop. A person who sends it again is just a person."""
    project = hook.project
    # Git is asked before the transaction, which other hooks wait for.
    known = project.db.automations.get(automation_id)
    branches = project.in_tree(known.tree).tree().branches() if known and known.call else {}
    with hook.session() as session:
        if session.automation == automation_id:
            return ""
        hop = project.db.automations.get(automation_id)
        delegated = bool(hop and hop.call and hop.status in ("pending", "delegated"))
        if hop and delegated:
            _start_delegated(hook, hop, branches)
            hop = project.db.automations.get(automation_id)
        if hop and hop.status == "running" and not hop.session:
            _take_over(hook, session, hop)
        else:
            status = ": ".join(filter(None, (hop.status, hop.reason))) if hop else "unknown"
            line = quote(hop.line) if hop else "LINE"
            hook.refusal = hook.phrase("stale_prompt", id=automation_id, status=status, line=line)
    if hop and delegated:
        from continuity.ops.automations import chain, hops

        if hook.refusal:
            chain.set_off(project, hop)
        else:
            hops.prepare(project, hop)
    return automation_id


def _start_delegated(hook: Invocation, hop: Automation, branches: dict[str, str]) -> None:
    """The host's scheduler knows nothing of our brakes or our lock, so what a runner would check is checked here."""
    from continuity.ops.automations import chain, hops

    project = hook.project
    if why := chain.brake(project, hop):
        chain.end(project, hop.id, (hop.status,), "refused", why)
    elif branches != hop.branches:
        chain.end(project, hop.id, (hop.status,), "missed", "the tree was on another branch at its time")
    elif holder := hops.begin(project, hop):
        chain.end(project, hop.id, (hop.status,), "missed", f"the lock was held by {leases.describe(holder)}")


def _take_over(hook: Invocation, session: Session, hop: Automation) -> None:
    project = hook.project
    binding.bind(project, session, hop.line)
    session.automation, session.attended, session.calls = hop.id, False, 0
    session.budget = project.budget(lines.load(project.store, hop.line).bundle)
    hop.session = session.id
    project.db.automations.put(hop)
    leases.amend(project, hop.id, owner=session.id, session=session.id)
