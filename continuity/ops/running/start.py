"""Starting the chains of a `run` or an `auto add`, and stopping them."""

from __future__ import annotations

import time

from continuity.errors import Refused
from continuity.git import worktrees
from continuity.git.command import GitError
from continuity.ops import check_shells
from continuity.ops.automations import chain, commands, conclusion, launchers, lifecycle, patches, runs
from continuity.ops.automations.lifecycle import WAITING
from continuity.ops.install import add, guarded_hosts
from continuity.ops.project import Project
from continuity.ops.running import hosting, plan, worktree, worktree_settings
from continuity.ops.running.plan import Options
from continuity.ops.sealing import commands as sealing
from continuity.ops.sealing.commands import Changes
from continuity.ops.sessions import caller
from continuity.ops.state import gather
from continuity.store.rows import Automation, Run
from continuity.structs import Struct
from continuity.system import process
from continuity.text import some

_RUNNERS_END = 10  # seconds


class Prepared(Struct):
    run: Run
    hops: list[Automation]
    remarks: list[str]


def prepare(project: Project, lines: list[str], options: Options, *, thorough: bool) -> Prepared:
    """`thorough`: hooks are installed if there are none, and then tried."""
    check_shells.typed(project, options.verify)
    for line in lines:
        worktree.restore(project, line)
    prepared = Prepared(run=plan.terms(options), hops=[], remarks=[])
    prepared.hops = [plan.first_hop(project, line, options, prepared.run) for line in lines]
    warnings = _staleness(project, lines)  # before a new check or a worktree seals them afresh
    for hop in prepared.hops:
        if options.worktree:
            worktree.require_possible(project, hop.line)
            if hop.tree == project.store.root:
                worktree_settings.require_committed(hop.tree, hop.host)
        elif options.commit:
            worktrees.settled_top(hop.tree)
            warnings += _beyond_commits(project, hop)
        if thorough and not options.no_check:
            check = options.verify or plan.check_of(project, hop.line)
            plan.require_program(check, hop.tree, check_shells.of(project, check))
    try:
        _equip(project, prepared, options, thorough)
    except Refused as error:  # its user must still hear what has been changed
        raise Refused(error.reason, " ".join([*prepared.remarks, error.message]), error.exit_code) from None
    for hop in prepared.hops:
        _settle_check(project.in_tree(hop.tree), hop.line, options)
    prepared.remarks += warnings
    project.db.runs.put(prepared.run)
    return prepared


def _beyond_commits(project: Project, hop: Automation) -> list[str]:
    earlier_hops = project.db.automations.on_line(hop.line)
    taken_along = {path for each in earlier_hops if each.awaits_commit for path in each.files}
    left = [path for path in worktree.uncommitted_work(project, hop.line, hop.tree) if path not in taken_along]
    if not left:
        return []
    return [f"Warning: the commits will lack what is uncommitted now in files of {hop.line}: {some(left)}."]


def _staleness(project: Project, lines: list[str]) -> list[str]:
    warnings = []
    for line in lines:
        (found,) = gather.gather(project, line).lines
        if found.verdict.stale:
            warnings.append(f"Warning: {line} is stale, so its steps may be out of date: {some(found.verdict.stale)}.")
    return warnings


def _equip(project: Project, prepared: Prepared, options: Options, thorough: bool) -> None:
    for hop in prepared.hops:
        _require_host(project.in_tree(hop.tree), hop, prepared, thorough)
    for hop in prepared.hops:
        if options.worktree or project.is_own_worktree(hop.tree):
            _move_to_worktree(project, hop, prepared, thorough)
        _require_checkpoints(project, hop, prepared)


def _settle_check(project: Project, line: str, options: Options) -> None:
    # Sealing the same text again would vouch for a line that is stale.
    if options.verify and options.verify != plan.check_of(project, line):
        sealing.hand_off(project, line, Changes(keys={"verify": options.verify}))
    check = plan.check_of(project, line)
    # It is about to be shown. But what an agent's shell prints, no person need ever see.
    if check and not options.no_check and caller.is_person(project):
        runs.approve(project, check)


def _require_host(project: Project, hop: Automation, prepared: Prepared, thorough: bool) -> None:
    if thorough:
        try:
            launchers.of(hop).check(project, hop)
        except Refused as error:
            why = error.message or "automation.launcher is manual in your config.yaml"
            raise Refused("no_host", f"No session can start: {why}.") from None
        prepared.remarks += hosting.provide_hooks(project, hop.host)
        hosting.try_hooks(project, hop.host)
    elif hop.host not in guarded_hosts(project.store):
        fix = f"Run `continuity install {hop.host}`."
        raise Refused("no_hooks", f"Without our hooks nothing would guard that session. {fix}")


def _move_to_worktree(project: Project, hop: Automation, prepared: Prepared, thorough: bool) -> None:
    left_behind = []
    if hop.tree == project.store.root:
        plan_file = patches.plan_in(project, hop.line, hop.tree)  # one that git lacks is followed where it is
        left_behind = [path for path in project.tree(hop.tree).uncommitted() if path not in plan_file]
    there = worktree.provide(project, hop.line)
    if left_behind:
        prepared.remarks.append(f"The worktree of {hop.line} lacks what is uncommitted here: {some(left_behind)}.")
    hop.tree = there.store.tree
    hop.branches = there.tree().branches()
    worktree_settings.copy_ignored(project.store.root, hop.tree, hop.host)
    if hop.host not in guarded_hosts(there.store):
        add.install(hop.tree, [hop.host], add.Choices())
        if thorough:
            hosting.try_hooks(there, hop.host)


def _require_checkpoints(project: Project, hop: Automation, prepared: Prepared) -> None:
    try:
        checkpoint = patches.take(project, hop.tree)
    except GitError as error:
        raise Refused("no_checkpoint", f"Git cannot read {hop.tree}, so no hop could be undone: {error}") from None
    if checkpoint is None and prepared.run.commit:
        raise Refused("old_git", "--commit and --worktree need git 2.33 or later. Upgrade it.")
    if checkpoint is None:
        prepared.remarks.append("Without git 2.33 or later there are no checkpoints, so no hop can be undone.")
    elif checkpoint.too_large:
        prepared.remarks.append(
            f"Too large for checkpoints, so a change cannot be undone: {some(checkpoint.too_large)}."
        )


def register(project: Project, prepared: Prepared) -> list[Automation]:
    """All or none. A hop that was left unproved is concluded first, and the chain goes on from it."""
    registered = []
    with project.db.transaction():
        for hop in prepared.hops:
            plan.refuse_if_active(project, hop.line)
            unproved = plan.unproved_hop(project, hop.line)
            if unproved is None or not _can_go_on_from(unproved, hop):
                chain.take_over(project, hop.line, f"replaced by {hop.id}")
                registered.append(chain.register(project, hop))
                continue
            with lifecycle.changing(project, unproved) as current:
                current.run = hop.run
                current.until_done = hop.until_done
            registered.append(conclusion.reopen(project, current))
    return registered


def _can_go_on_from(unproved: Automation, wanted: Automation) -> bool:
    """Its successors would be like it, and would start at once."""
    is_alike = (unproved.tree, unproved.host, unproved.launcher) == (wanted.tree, wanted.host, wanted.launcher)
    return is_alike and wanted.due <= time.time()


def stop_after_hops(project: Project, run: Run) -> None:
    with project.db.transaction():
        current = project.db.runs.get(run.id) or run
        current.stopping = True
        project.db.runs.put(current)
        for automation in _active(project, run):
            lifecycle.move(project, automation.id, "cancelled", "its user stopped the run", only_from=WAITING)


def stop_now(project: Project, run: Run) -> None:
    """Returns once the runners have recorded what their hops left, so that a report can name it."""
    runners = []
    for automation in _active(project, run):
        runners += [hop.runner for hop in commands.cancel(project, automation.id)]
    deadline = time.monotonic() + _RUNNERS_END
    while any(map(process.is_alive, runners)) and time.monotonic() < deadline:
        time.sleep(0.05)


def _active(project: Project, run: Run) -> list[Automation]:
    return [automation for automation in project.db.automations.active() if automation.run == run.id]
