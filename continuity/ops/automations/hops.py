"""A hop's beginning, what it has changed since, and its successor."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.ops.automations import chain, lifecycle, runs
from continuity.ops.automations.launchers.common import HEARTBEAT
from continuity.ops.lines import in_force
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import context_size
from continuity.rules import brakes
from continuity.store.rows import Automation, Lease
from continuity.store.session import Session
from continuity.system import clock


def take_lease(project: Project, hop: Automation) -> Lease | None:
    """Returns the lease that is in the way, if one is. The hop's lasts until it has been concluded."""
    wanted = Lease(
        tree=hop.tree,
        line=hop.line,
        owner=hop.session or hop.id,
        kind="hop",
        host=hop.host,
        session=hop.session,
        automation=hop.id,
        idle=max(project.config.lock_idle, 3 * HEARTBEAT),
        pulse=clock.moment(),
        process=hop.runner,
        keeper=hop.runner,
    )
    with project.db.transaction():
        leases.give_up(project, hop.id)
        return leases.take(project, wanted, (hop.session,))


def begin(project: Project, automation: Automation) -> Automation:
    """The caller has taken its lease, in the same transaction."""
    bundle = in_force.load(project, automation.line).bundle
    earlier = project.db.automations.latest_started_on(automation.line)
    lifecycle.move(project, automation.id, "running")
    with runs.changing(project, automation) as run:
        run.hops += 1
    with lifecycle.changing(project, automation) as hop:
        hop.started = time.time()
        hop.began = clock.moment()
        hop.timeout = project.config.automation_timeout
        hop.granted_usd = runs.cost_share(project, hop)
        hop.check_command, hop.unchecked_because = runs.check_for(project, hop)
        if bundle:
            hop.steps = tuple(bundle.next)
            hop.step = bundle.next[0]
        if earlier:
            hop.by_products = earlier.by_products
            hop.passed_at_step_start = _continues_step_of(hop, earlier) and earlier.passed_at_step_start
    return hop


def _continues_step_of(hop: Automation, earlier: Automation) -> bool:
    """Then what the earlier hop broke is this one's to mend, and no excuse."""
    if earlier.closed_steps or earlier.undone or earlier.check_command != hop.check_command:
        return False
    return bool(hop.previous) or hop.step in (earlier.step, *earlier.reopened_steps)


def goes_on(project: Project, name: str, hop: Automation | None, session: Session | None) -> bool:
    """After a handoff: if the session's own guard fired or, while steps remain, with `until_done` or an answer."""
    line = in_force.load(project, name)
    if line.status == "done":
        return False
    if session and session.wants_successor:
        return True
    steps_remain = line.bundle is None or bool(line.bundle.next)
    return bool(hop and (hop.until_done or hop.asked) and steps_remain)


def successor_of(project: Project, hop: Automation) -> tuple[Automation, str]:
    """Also the brake that holds it back, if one does."""
    successor = chain.after(project, hop)
    successor.idle_hops = hop.idle_hops + 1
    if hop.closed_steps:
        successor.idle_hops = 0
    line = in_force.load(project, hop.line)
    if hop.asked:  # its user may have answered already
        return successor, brakes.against_line(line)
    session = project.db.sessions.get(hop.session)
    held_back = brakes.against_line(line) or brakes.against_hop(
        steps_changed=line.bundle is None or line.bundle.next != list(hop.steps),
        tree_changed=_changed_tree(project, hop, session),
        gave_up=bool(session and session.gave_up),
        born_full=bool(session and _was_born_full(project, session)),
    )
    return successor, held_back


def _changed_tree(project: Project, hop: Automation, session: Session | None) -> bool:
    if hop.spans:
        return bool(hop.files or hop.not_kept)
    return bool(session and session.writes)


def _was_born_full(project: Project, session: Session) -> bool:
    first = context_size.first_size(hosts.load(session.host), session.transcript)
    return first is not None and first >= context_size.handoff_point(project, session)
