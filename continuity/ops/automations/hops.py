"""A hop's beginning, and what it has done since."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.ops.automations import chain, lifecycle
from continuity.ops.automations.launchers.common import HEARTBEAT
from continuity.ops.lines import in_force
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import context_size
from continuity.rules import brakes
from continuity.store.rows import Automation, Lease
from continuity.store.session import MOST_FILES, Session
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
        return leases.take(project, wanted)


def begin(project: Project, automation: Automation) -> Automation:
    """The caller has taken its lease, in the same transaction."""
    bundle = in_force.load(project, automation.line).bundle
    lifecycle.move(project, automation.id, "running")
    with lifecycle.changing(project, automation) as hop:
        hop.started = time.time()
        hop.began = clock.moment()
        hop.timeout = project.config.automation_timeout
        if bundle:
            hop.steps = tuple(bundle.next)
            hop.step = bundle.next[0]
    return hop


def prepare(project: Project, hop: Automation) -> None:
    """Records the tree as the hop finds it, and saves what git could not otherwise bring back."""
    from continuity.git import content, snapshot

    tree = project.tree(hop.tree)
    saved = []
    # A hop often may not commit, so what earlier ones made is untracked. The user's untracked files are left alone.
    made = {path for earlier in project.db.automations.on_line(hop.line) for path in earlier.files}
    for name, found in tree.statuses().items():
        untracked = [path for path in found.untracked if tree.from_top(name, path) in made]
        if found.changed or untracked:
            snapshot.save(tree.repositories[name], found, untracked, hop.id, hop.started)
            saved.append(name)
    digest = content.of_tree(tree)
    with lifecycle.changing(project, hop) as current:
        current.content = digest
        current.commits = {name: found.commit for name, found in tree.statuses().items()}
        current.snapshots = tuple(saved)


def record_changes(project: Project, hop: Automation) -> Automation:
    files = project.tree(hop.tree).changed_since(hop.commits or {}, hop.started)
    with lifecycle.changing(project, hop) as current:
        current.files = tuple(files[:MOST_FILES])
    return current


def goes_on(project: Project, name: str, hop: Automation | None, session: Session | None) -> bool:
    """After a handoff: if the session's own guard fired or, with `until_done`, while steps remain."""
    line = in_force.load(project, name)
    if line.status == "done":
        return False
    if session and session.wants_successor:
        return True
    steps_remain = line.bundle is None or bool(line.bundle.next)
    return bool(hop and hop.until_done and steps_remain)


def successor_of(project: Project, hop: Automation) -> tuple[Automation, str]:
    """Also the brake that holds it back, if one does."""
    project = project.in_tree(hop.tree)
    successor = chain.after(project, hop)
    successor.idle_hops = hop.idle_hops + 1
    if hop.closed_steps:
        successor.idle_hops = 0
    line = in_force.load(project, hop.line)
    session = project.db.sessions.get(hop.session)
    if session:
        successor.model = successor.model or session.model
    held_back = brakes.against_line(line) or brakes.against_hop(
        steps_changed=line.bundle is None or line.bundle.next != list(hop.steps),
        tree_changed=_changed_tree(project, hop, session),
        gave_up=bool(session and session.gave_up),
        born_full=bool(session and _was_born_full(project, session)),
    )
    return successor, held_back


def _changed_tree(project: Project, hop: Automation, session: Session | None) -> bool:
    content = project.content()
    if content and hop.content:
        return content != hop.content
    return bool(session and session.edited_at)


def _was_born_full(project: Project, session: Session) -> bool:
    first = context_size.first_size(hosts.load(session.host), session.transcript)
    return first is not None and first >= context_size.handoff_point(project, session)
