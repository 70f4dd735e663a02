"""`uninstall`."""

from __future__ import annotations

import os
import sqlite3

from continuity import hosts
from continuity.errors import Refused
from continuity.ops import init
from continuity.ops.install import exclude, installed_hosts, settings, slash, wiring
from continuity.ops.install.plan import Plan, one_at_a_time
from continuity.ops.install.report import Report
from continuity.ops.install.wiring import Place, Wiring
from continuity.ops.project import Project
from continuity.store import enrolment
from continuity.store.paths import Store
from continuity.text import counted, some


def uninstall(cwd: str, names: list[str], *, user: bool = False, dry_run: bool = False) -> Report:
    """The user's own hooks stay while another project relies on them, unless `user` is set."""
    store, wirings = init.place(cwd), wiring.named(names or list(hosts.NAMES))
    others = [root for root in other_roots(store.root) if os.path.isdir(Store(root).dir)]
    with one_at_a_time(dry_run):
        plan, installed = Plan(), installed_hosts(store.root)
        for_user = [place.wiring for place in settings.hooked([each.for_user() for each in wirings])]
        staying = for_user if others and not user else []
        for each in wirings:
            for place in each.in_trees(store.root) if each in staying else each.places(store.root):
                strip(plan, place)
        remaining = [name for name in installed if name not in (each.name for each in wirings)]
        _explain(plan, [each for each in wirings if each.name in installed], staying, others, remaining)
        plan.check()
        if not dry_run:
            plan.apply()
            _stand_down(plan, store.root, wirings)
            for root in others if for_user and user else ():
                _stand_down(plan, root, for_user)
            if staying and not remaining:
                enrolment.choose(store.root, chosen=False)
    if os.path.isdir(store.dir):
        plan.remark(f"Bundles and notes stay in {store.dir}.")
    removed = [each.name for each in wirings if names or each.name in installed]
    return Report(
        root=store.root, hosts=removed, dry_run=dry_run, changes=plan.changes(), remarks=plan.remarks, next=[]
    )


def other_roots(root: str) -> list[str]:
    return [other for other in enrolment.roots() if other != os.path.normcase(root)]


def strip(plan: Plan, place: Place) -> None:
    """Takes everything of ours out of one place."""
    if settings.mentions_us(place.path):
        with plan.editing(place, f"our entries for {place.wiring.title}") as editor:
            editor.remove_hooks()
            editor.set_status_line(False)
    if not place.user:
        exclude.remove(plan, place.path)
    if place.wiring.worktree_marker and not place.user:
        plan.write(place.file(place.wiring.worktree_marker), "", "our marker", empty=True)
        exclude.remove(plan, place.file(place.wiring.worktree_marker))
    twins = [each.for_tree(os.path.dirname(place.folder)) for each in place.wiring.siblings() if not place.user]
    if not any(keeps_hooks(plan, twin) for twin in settings.hooked(twins)):  # they share the command's file
        slash.remove(plan, place)


def keeps_hooks(plan: Plan, place: Place) -> bool:
    return bool(settings.our_hooks(settings.parse(plan.read(place.path), place.path, place.wiring).value, place.wiring))


def _explain(plan: Plan, leaving: list[Wiring], staying: list[Wiring], others: list[str], remaining: list[str]) -> None:
    for each in staying:
        here = "They still act here" if remaining else "They no longer act here"
        plan.remark(
            f"The hooks in {each.for_user().path} stay, for {some(others)}. {here}. "
            f"To remove them everywhere: continuity uninstall {each.name} --user"
        )
    for each in leaving:
        for sibling in (sibling for sibling in each.siblings() if sibling.name in remaining):
            plan.remark(f"The hooks for {sibling.title} stay, and {each.title} may run them too: they share an engine.")


def _stand_down(plan: Plan, root: str, wirings: list[Wiring]) -> None:
    """Nothing starts these hosts any more."""
    for each in wirings:
        enrolment.choose(root, enrolment.unattended(each.name), chosen=False)
    if not os.path.exists(Store(root).database_path()):
        return
    from continuity.ops.automations import chain

    project = Project(Store(root))
    try:
        for each in wirings:
            if cancelled := [item for item in chain.cancel_all(project, host=each.name) if item.stopped]:
                plan.remark(f"Cancelled {counted(len(cancelled), 'automation')} of {each.title} in {root}.")
    except (sqlite3.Error, Refused) as error:
        plan.remark(f"Automations in {root} could not be cancelled ({error}). Run `continuity doctor` there.")
