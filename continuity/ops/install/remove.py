"""`uninstall`."""

from __future__ import annotations

import os
import sqlite3

from continuity.errors import Refused
from continuity.ops.install import exclude, installers, layouts, settings, slash_command, status_line
from continuity.ops.install.layouts import Layout, Place
from continuity.ops.install.plan import Plan, one_at_a_time
from continuity.ops.install.report import Report
from continuity.ops.project import Project
from continuity.store import enrolment, paths
from continuity.store.paths import Store
from continuity.text import counted, some


def uninstall(cwd: str, names: list[str], *, user: bool = False, dry_run: bool = False) -> Report:
    """The user's own hooks stay while another project relies on them, unless `user` is set."""
    store = paths.place(cwd)
    chosen = layouts.named(names) or layouts.every()
    others = [root for root in other_roots(store.root) if Store(root).exists()]

    with one_at_a_time(dry_run):
        installed = installers.hooked_hosts(store.root)
        leaving = [host for host in chosen if host in installed]
        remaining = [host for host in installed if host not in chosen]
        user_wide = [host for host in chosen if installers.our_hooks(host.for_user())]
        kept_for_others = []
        if others and not user:
            kept_for_others = user_wide

        plan = Plan()
        for host in chosen:
            for place in host.in_trees(store.root):
                strip(plan, place)
            if host in kept_for_others:
                plan.remark(_why_they_stay(host, others, remaining))
            else:
                strip(plan, host.for_user())
        _point_out_siblings(plan, leaving, remaining)
        plan.check()

        if not dry_run:
            plan.apply()
            _stand_down(plan, store.root, chosen)
            if user and user_wide:
                for root in others:
                    _stand_down(plan, root, user_wide)
            if kept_for_others and not remaining:
                enrolment.choose(store.root, chosen=False)

    if store.exists():
        plan.remark(f"Bundles and notes stay in {store.dir}.")
    if not names:
        chosen = leaving
    return Report(
        root=store.root,
        hosts=[host.name for host in chosen],
        dry_run=dry_run,
        changes=plan.changes(),
        remarks=plan.remarks,
        next=[],
    )


def other_roots(root: str) -> list[str]:
    return [other for other in enrolment.roots() if other != os.path.normcase(root)]


def strip(plan: Plan, place: Place) -> None:
    """Takes everything of ours out of one place."""
    host = place.host
    if settings.mentions_us(place.path):
        installers.of(host).remove(plan, place)
        status_line.remove(plan, place)
    if place.user:
        slash_command.remove(plan, place)
        return

    exclude.remove(plan, place.path)
    if host.worktree_marker:
        marker = place.file(host.worktree_marker)
        plan.discard(marker, "our marker")
        exclude.remove(plan, marker)
    tree = os.path.dirname(place.folder)
    siblings = [sibling.for_tree(tree) for sibling in host.siblings()]
    if not installers.still_hooked(plan, siblings):  # they share the command's file
        slash_command.remove(plan, place)


def _why_they_stay(host: Layout, others: list[str], remaining: list[Layout]) -> str:
    here = "They no longer act here"
    if remaining:
        here = "They still act here"
    return (
        f"The hooks in {host.for_user().path} stay, for {some(others)}. {here}. "
        f"To remove them everywhere: continuity uninstall {host.name} --user"
    )


def _point_out_siblings(plan: Plan, leaving: list[Layout], remaining: list[Layout]) -> None:
    for host in leaving:
        for sibling in host.siblings():
            if sibling in remaining:
                plan.remark(
                    f"The hooks for {sibling.title} stay, and {host.title} may run them too: they share an engine."
                )


def _stand_down(plan: Plan, root: str, leaving: list[Layout]) -> None:
    """Nothing starts these hosts any more."""
    for host in leaving:
        enrolment.choose(root, enrolment.unattended(host.name), chosen=False)
    store = Store(root)
    if not os.path.exists(store.database_path()):
        return
    from continuity.ops.automations import commands

    project = Project(store)
    try:
        for host in leaving:
            cancelled = [item for item in commands.cancel_all(project, host=host.name) if item.stopped]
            if cancelled:
                plan.remark(f"Cancelled {counted(len(cancelled), 'automation')} of {host.title} in {root}.")
    except (sqlite3.Error, Refused) as error:
        plan.remark(f"Automations in {root} could not be cancelled ({error}). Run `continuity doctor` there.")
