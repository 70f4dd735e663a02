"""A hop from its start to its verdict, and what follows it."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.errors import Refused
from continuity.hosts.values import Outcome
from continuity.ops.automations import chain, status
from continuity.ops.automations.status import ACTIVE
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.ops.sessions import bundle_edits, context_size, unsaved_work
from continuity.rules import brakes, tiers
from continuity.store import lines
from continuity.store.rows import Automation, Lease, Session
from continuity.system import clock, process_tree
from continuity.text import clip, quote, some


def add(project: Project, line: str, host: str, delay: float, until_done: bool) -> Automation:
    """For a user who asks for a hop, and so has chosen it."""
    settle(project)
    traits, configured = hosts.load(host).TRAITS, project.config.automation_launcher
    automation = chain.new(project, line, host)
    automation.due, automation.chosen = time.time() + delay, True
    automation.until_done = automation.until_done or until_done
    automation.launcher = "headless" if configured == "auto" else configured
    if traits.scheduler_tool:
        automation.launcher, automation.reason = "manual", f"only a session in {traits.title} can use its scheduler"
    with project.db.transaction():
        for other in project.db.automations.active_on(line):
            cancel = f"continuity auto cancel {other.id}"
            raise Refused(
                "already_registered", f"{line} has a {other.status} automation. To replace it, run `{cancel}`."
            )
        chain.register(project, automation)
    return chain.set_off(project, automation)


def begin(project: Project, automation: Automation) -> Lease | None:
    """Takes the lease for a hop and marks it running, or returns the lease in the way. The caller has a transaction."""
    wanted = Lease(
        tree=automation.tree,
        line=automation.line,
        owner=automation.id,
        kind="hop",
        host=automation.host,
        automation=automation.id,
        idle=max(project.config.lock_idle, 3 * status.HEARTBEAT),
        pulse=clock.moment(),
        process=automation.runner,
        keeper=automation.runner,
    )
    if holder := leases.take(project, wanted):
        return holder
    bundle = lines.load(project.store, automation.line).bundle
    automation.status, automation.reason, automation.started = "running", "", time.time()
    automation.began, automation.timeout = wanted.pulse, project.config.automation_timeout
    automation.steps, automation.done_before = (tuple(bundle.next), len(bundle.done)) if bundle else ((), 0)
    project.db.automations.put(automation)
    return None


def prepare(project: Project, hop: Automation) -> None:
    """Records the tree as the hop finds it, and saves what git could not otherwise bring back."""
    from continuity.git import content, snapshot

    tree, saved = project.in_tree(hop.tree).tree(), []
    # A hop often may not commit, so what earlier ones made is untracked. The user's untracked files are left alone.
    made = {path for earlier in project.db.automations.on_line(hop.line) for path in earlier.files}
    for name, found in tree.statuses().items():
        untracked = [path for path in found.untracked if tree.from_top(name, path) in made]
        if found.changed or untracked:
            snapshot.save(tree.repositories[name], found, untracked, hop.id, hop.started)
            saved.append(name)
    commits = {name: found.commit for name, found in tree.statuses().items()}
    chain.update(project, hop.id, content=content.of_tree(tree), commits=commits, snapshots=saved)


def _closed_steps(project: Project, hop: Automation) -> tuple[str, ...]:
    bundle = lines.load(project.store, hop.line).bundle
    return brakes.closed_steps(hop.steps, bundle.next, len(bundle.done) - hop.done_before) if bundle else ()


def following(project: Project, hop: Automation) -> tuple[Automation, str]:
    """The successor of a hop, and the brake that holds it back, if one does."""
    project = project.in_tree(hop.tree)
    successor, line = chain.like(project, hop), lines.load(project.store, hop.line)
    successor.idle_hops = 0 if _closed_steps(project, hop) else hop.idle_hops + 1
    session = project.db.sessions.get(hop.session)
    first = context_size.first_size(hosts.load(session.host), session.transcript) if session else None
    content = project.content()
    held_back = brakes.against_line(line) or brakes.against_hop(
        steps_changed=line.bundle is None or line.bundle.next != list(hop.steps),
        tree_changed=content != hop.content if content and hop.content else bool(session and session.edited_at),
        gave_up=bool(session and session.gave_up),
        born_full=bool(session and first and first >= context_size.handoff_point(project, session)),
    )
    return successor, held_back


def goes_on(project: Project, name: str, hop: Automation | None, session: Session | None) -> bool:
    """After a handoff: if the session's own guard fired or, with `until_done`, while steps remain."""
    line = lines.load(project.store, name)
    steps_remain = bool(line.bundle is None or line.bundle.next)
    full = bool(session and tiers.wants_successor(session))
    return line.status != "done" and (full or bool(hop and hop.until_done and steps_remain))


def conclude(project: Project, automation_id: str, outcome: Outcome, cause: str = "") -> Automation | None:
    """Hosts' exit codes lie, so the verdict rests on what was sealed. `cause`: why we ended it, if we did."""
    if (hop := _wound_up(project, automation_id)) is None:
        return None
    successor, held_back = None, ""
    session = project.db.sessions.get(hop.session)
    taken_over = bool(session and session.attended)
    if hop.sealed:
        status, reason = "finished", _how_it_finished(project, hop)
        if not (hop.successor or taken_over) and goes_on(project, hop.line, hop, session):
            successor, held_back = following(project, hop)
    elif taken_over:
        status, reason = "cancelled", "its user took the session over"
    else:
        status, reason = "failed", _why_it_failed(project, hop, outcome, cause or hop.cause)
        successor = _retry(project, hop) if outcome.limited and hop.retries < brakes.MOST_RETRIES else None
    with project.db.transaction():
        leases.give_up(project, hop.id)
        if (ended := chain.end(project, hop.id, ("running",), status, reason)) is None:
            return None
        successor = None if ended.successor else successor  # a hook that outlived its host has just registered one
        if successor:
            chain.register(project, successor, held_back)
            if session := project.db.sessions.get(hop.session):  # so that typing into its window cancels that
                session.registered = successor.id
                project.db.sessions.put(session)
        ended = chain.update(project, hop.id, denied=outcome.denied)
    if successor:
        chain.set_off(project, successor)
    return ended


def _retry(project: Project, hop: Automation) -> Automation:
    again = chain.like(project, hop)
    again.due, again.retries = time.time() + brakes.backoff(project.config, hop.retries), hop.retries + 1
    return again


def _wound_up(project: Project, automation_id: str) -> Automation | None:
    """Seals what a hop wrote and did not live to seal, and records what it changed."""
    hop = project.db.automations.get(automation_id)
    if hop is None or hop.status != "running":
        return None
    if session := project.db.sessions.get(hop.session):
        here = project.in_tree(hop.tree)
        bundle_edits.seal_leftovers(here, session)
        unsaved_work.compare_with_baseline(here, session)
        unsaved_work.salvage(here, session)
    return record_changes(project, hop)


def record_changes(project: Project, hop: Automation) -> Automation | None:
    files = project.in_tree(hop.tree).tree().changed_since(hop.commits or {}, hop.started)[: unsaved_work.MOST_FILES]
    return chain.update(project, hop.id, closed_steps=_closed_steps(project, hop), files=files)


def _how_it_finished(project: Project, hop: Automation) -> str:
    line = lines.load(project.store, hop.line)
    if line.status == "done":
        return "it closed the line"
    return "it sealed a handoff" + (f"; {why}" if (why := brakes.against_line(line)) else "")


def _why_it_failed(project: Project, hop: Automation, outcome: Outcome, cause: str) -> str:
    host, session = hosts.load(hop.host), project.db.sessions.get(hop.session)
    parts = [cause or "it ended without a handoff"]
    if outcome.error:
        parts.append(f"the host said: {outcome.error}")
    if session is None:
        parts.append("no hook of ours ran in it (`continuity doctor` says why)")
    elif outcome.denied:
        parts.append(f"it was denied {some(outcome.denied)}: {how_to_allow(project, hop, outcome.denied)}")
    elif not (host.TRAITS.reports_denials or session.edits_allowed or outcome.limited or cause):
        parts.append(f"it edited nothing, and may have been denied its tools: {how_to_allow(project, hop)}")
    if session and session.last_message and not outcome.error:
        parts.insert(1, f"its last words: {clip(session.last_message.strip(), 1000)}")
    return "; ".join(parts)


def how_to_allow(project: Project, hop: Automation, denied: tuple[str, ...] = ()) -> str:
    """The setting for the line's check, or else for the first command that the hop was denied."""
    bundle = lines.load(project.store, hop.line).bundle
    check = bundle.verify if bundle else ""
    commands = [name for name in denied if not (name.isidentifier() and name[0].isupper())]
    return hosts.load(hop.host).how_to_allow(check if check in commands or not commands else commands[0])


def settle(project: Project) -> None:
    """Brings the records of automations whose runner has died in line with the facts."""
    for automation in filter(status.is_abandoned, project.db.automations.active()):
        if not automation.sealed:
            process_tree.end(list(automation.children))
        automation = _wound_up(project, automation.id) or automation
        with project.db.transaction():
            current = project.db.automations.get(automation.id)
            if current is None or not status.is_abandoned(current):
                continue
            verdict = status.standing(current)
            ended = chain.end(project, current.id, ACTIVE, verdict.status, verdict.reason)
            leases.give_up(project, current.id)
        if ended:
            chain.set_off(project, ended)


def resume(project: Project) -> list[Automation]:
    """Starts again, each as a new automation, those that were missed or failed and that nothing has overtaken."""
    settle(project)
    resumed = []
    for old in filter(status.needs_attention, status.recent(project)):
        if old.status not in ("missed", "failed"):
            continue
        again = chain.like(project, old)
        again.due = time.time()
        # One that never ran still waits for its own branch; one that ran may have changed branch itself.
        again.branches = again.branches if old.started else old.branches
        if again.launcher in hosts.NAMES:
            again.launcher = "manual"
        with project.db.transaction():
            current = project.db.automations.get(old.id)
            if current is None or current.successor or current.status in ACTIVE:
                continue
            if project.db.automations.active_on(old.line):
                chain.update(project, old.id, dismissed=True)
                continue
            chain.register(project, again)
        resumed.append(chain.set_off(project, again))
    return resumed


def default_host(project: Project, line: str, installed: list[str]) -> str:
    """The host that last worked on the line, or the only one with hooks."""
    if last := project.db.sessions.latest_on(line):
        return last.host
    if len(installed) == 1:
        return installed[0]
    fix = f"continuity auto add {quote(line)} --host HOST" if installed else "continuity install"
    raise Refused("which_host", f"Hooks are installed for: {', '.join(installed) or 'no host'}. Run `{fix}`.")
