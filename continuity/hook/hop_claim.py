"""A hop's first prompt carries its automation's id. One session may claim it, once; any other is stopped there."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.automations import lifecycle
from continuity.ops.lines import in_force
from continuity.ops.lock import leases
from continuity.ops.sessions import binding
from continuity.store.rows import Automation
from continuity.store.session import Session
from continuity.text import quote


def claim(hook: Invocation, automation_id: str) -> bool:
    """Says whether this prompt starts the hop. A person who sends it again is just a person."""
    project = hook.project
    known = project.db.automations.get(automation_id)
    if known and known.call and known.status in lifecycle.WAITING:
        _start_scheduled(hook, known)
    with hook.session() as session:
        if session.automation == automation_id:
            return False
        hop = project.db.automations.get(automation_id)
        if hop and hop.status == "running" and not hop.session:
            _become(hook, session, hop)
        else:
            hook.refusal = _stale_prompt(hook, automation_id, hop)
    return True


def _start_scheduled(hook: Invocation, automation: Automation) -> None:
    """The host's scheduler knows nothing of our brakes or our lock, so what a runner would check is checked here."""
    from continuity.ops.automations import chain, hops, patches

    project = hook.project
    branches = project.tree(automation.tree).branches()  # before the transaction, which others wait for
    with project.db.transaction():
        current = project.db.automations.get(automation.id)
        if current is None or current.status not in lifecycle.WAITING:
            return
        why = chain.brake(project, current)
        if why:
            lifecycle.move(project, current.id, "refused", why)
            return
        if branches != current.branches:
            lifecycle.move(project, current.id, "missed", "the tree was on another branch at its time")
            return
        holder = hops.take_lease(project, current)
        if holder:
            lifecycle.move(project, current.id, "missed", f"the lock was held by {leases.describe(holder)}")
            return
        earlier = project.db.automations.latest_started_on(current.line)
        with lifecycle.changing(project, hops.begin(project, current)) as hop:
            # A hook may not run the check, so unless it is known to have failed, the hop is held to a pass.
            hop.passed_at_step_start = earlier is None or earlier.check != "failing"
    patches.record_start(project, hop, patches.take(project, hop.tree))


def _become(hook: Invocation, session: Session, hop: Automation) -> None:
    project = hook.project
    binding.bind(project, session, hop.line, as_hop=True)
    session.become_hop(hop.id, project.budget(in_force.load(project, hop.line).bundle))
    with lifecycle.changing(project, hop) as current:
        current.session = session.id
    leases.pass_to(project, hop.id, session)


def _stale_prompt(hook: Invocation, automation_id: str, hop: Automation | None) -> str:
    if hop is None:
        return hook.phrase("stale_prompt", id=automation_id, status="unknown", line="LINE")
    status = ": ".join(filter(None, (hop.status, hop.reason)))
    return hook.phrase("stale_prompt", id=automation_id, status=status, line=quote(hop.line))
