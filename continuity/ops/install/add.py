"""`install`."""

from __future__ import annotations

import os

from continuity import hosts
from continuity.errors import Refused
from continuity.ops import init
from continuity.ops.install import exclude, presence, remove, settings, slash, window, wiring
from continuity.ops.install.plan import Plan, one_at_a_time
from continuity.ops.install.report import Report
from continuity.ops.install.wiring import Place, Wiring
from continuity.store import enrolment, files, lines, paths
from continuity.store.config import Config
from continuity.store.paths import Store
from continuity.structs import Json, Struct


class Choices(Struct):
    user: bool = False
    unattended: bool | None = None  # None: as it was
    statusline: bool = False
    dry_run: bool = False


def install(cwd: str, names: list[str], choices: Choices) -> Report:
    wirings, store = wiring.named(names) or _present(), init.place(cwd)
    new, homeless = not os.path.isdir(store.dir), _is_no_project(store, choices)
    config = _config(store)
    with one_at_a_time(choices.dry_run):
        plan = Plan()
        steps = [_wire(plan, each, store, choices, config.language) for each in wirings]
        plan.check()
        if not choices.dry_run:
            if not homeless:
                init.init(cwd)
            plan.apply()
    for each in wirings:
        for cause in presence.switched_off([each.for_project(store), each.for_user()]):
            plan.remark(f"{cause} Take that out, or nothing will run.")
        if cause := window.unknown(each, config):
            plan.remark(f"{cause} {window.FIX}")
        _choose_attendance(plan, each, store, choices, config)
    steps += ["Run `continuity init` in each project: hooks act nowhere else."] if homeless else []
    return Report(
        root=store.root,
        hosts=[each.name for each in wirings],
        dry_run=choices.dry_run,
        new_store=new and not homeless,
        changes=plan.changes(),
        remarks=plan.remarks,
        next=[*steps, "After a first prompt, `continuity doctor` shows whether the hooks ran."],
    )


def _present() -> list[Wiring]:
    if found := list(filter(presence.is_present, wiring.named(list(hosts.NAMES)))):
        return found
    names = ", ".join(hosts.NAMES)
    raise Refused("no_host", f"No agent program was found here. Run `continuity install HOST` with one of: {names}.")


def _is_no_project(store: Store, choices: Choices) -> bool:
    """A store in the home folder would claim every folder under it."""
    if os.path.isdir(store.dir) or store.root != os.path.realpath(os.path.expanduser("~")):
        return False
    if not choices.user or choices.unattended:
        advice = "Run this in a project, or run `continuity install --user` with no --unattended."
        raise Refused("no_project", f"This is your home folder. {advice}")
    return True


def _config(store: Store) -> Config:
    """Not `config.load`, which writes a cache; a dry run writes nothing."""
    values: Json = {}
    for path, trusted in ((store.path("config.yaml"), False), (paths.user_config("config.yaml"), True)):
        if os.path.isfile(path):
            from continuity.store import config_schema

            values |= config_schema.parse(files.read_text(path, 64 * 1024), path, trusted=trusted, hosts=hosts.NAMES)
    return Config(**values)


def _wire(plan: Plan, host: Wiring, store: Store, choices: Choices, language: str) -> str:
    """Plans one host's changes, and returns what its user does next."""
    if reason := presence.too_old(host):
        raise Refused("host_too_old", f"{reason} Nothing was changed.")
    project, user = host.for_project(store), host.for_user()
    place = user if choices.user or settings.hooked([user]) else project
    status_line = _wants_status_line(plan, place, [project, user], choices)
    if place.user:
        _clear_projects(plan, host, store)
        plan.remark("" if choices.user else f"{host.title} has our hooks in {user.path}, which cover this project.")
    else:
        plan.remark(host.project_remark)
    with plan.editing(place, f"hooks{' and status line' * status_line} for {host.title}") as editor:
        editor.add_hooks()
        editor.set_status_line(status_line)
    if not place.user:
        _keep_out_of_commits(plan, place)
        _mark_worktrees(plan, place, store)
    _align_siblings(plan, place, store)
    has_command = slash.add(plan, place, project if place.user else user, language)
    return host.first_step + (f" To hand off at any time, type {host.slash['typed']}." if has_command else "")


def _wants_status_line(plan: Plan, target: Place, places: list[Place], choices: Choices) -> bool:
    host = target.wiring
    had = any(settings.has_our_status_line(settings.values(place.path, host), host) for place in places)
    if not (choices.statusline or had):
        return False
    if not host.status_line:
        plan.remark(f"{host.title} has no status line that runs a command.")
        return False
    # One in a project wins over ours in the user's settings, so it is in no danger.
    for path in settings.foreign_status_lines([target] if target.user else places):
        plan.remark(f"Your own status line in {path} stays. It can pipe its input to `continuity statusline`.")
        return False
    return True


def _clear_projects(plan: Plan, host: Wiring, store: Store) -> None:
    """Beside the user's hooks, a project's would fire a second time."""
    for place in host.in_trees(store.root):
        remove.strip(plan, place)
    for root in remove.other_roots(store.root):
        for place in settings.hooked(host.in_trees(root)):
            remove.strip(plan, place)


def _align_siblings(plan: Plan, place: Place, store: Store) -> None:
    """An engine runs a hook that two of its files hold only once if the commands are identical."""
    for sibling in place.wiring.siblings():
        everywhere = place.user or settings.hooked([sibling.for_user()])
        for root in [store.root, *(remove.other_roots(store.root) if everywhere else ())]:
            for other in settings.hooked([*sibling.places(root), *place.wiring.places(root)]):
                if remove.keeps_hooks(plan, other):
                    with plan.editing(other, f"hooks for {other.wiring.title}") as editor:
                        editor.add_hooks()


def _mark_worktrees(plan: Plan, main: Place, store: Store) -> None:
    host = main.wiring
    for place in host.in_trees(store.root) if host.worktree_marker else ():
        # Even a folder that is there may go: hosts leave empty ones behind, and branches differ.
        if place.folder != main.folder and os.path.isdir(os.path.dirname(place.folder)):
            text = f"This folder makes {host.title} run the main worktree's hooks here.\n"
            plan.write(place.file(host.worktree_marker), text, f"brings the hooks for {host.title} to this worktree")
            exclude.add(plan, place.file(host.worktree_marker))


def _keep_out_of_commits(plan: Plan, place: Place) -> None:
    advice = f"Do not commit them, or run `continuity install {place.wiring.name} --user`, which moves them."
    if exclude.is_tracked(place.path):
        plan.remark(f"{place.path} is tracked by git, and our hooks hold this machine's paths. {advice}")
    elif exclude.is_exposed(place.path):
        if place.wiring.private or not os.path.exists(place.path):
            exclude.add(plan, place.path)
        else:  # the user may mean to commit what else it holds
            plan.remark(f"{place.path} is not ignored by git, and our hooks hold this machine's paths. {advice}")


def _choose_attendance(plan: Plan, host: Wiring, store: Store, choices: Choices, config: Config) -> None:
    choice = enrolment.unattended(host.name)
    back = f"To take that back: continuity install {host.name} --attended"
    if choices.unattended is None:
        if enrolment.has(store.root, choice) and not host.unattended_remark:
            plan.remark(f"{host.title} successors still start unattended here, as you chose. {back}")
        return
    if not choices.dry_run:
        enrolment.choose(store.root, choice, choices.unattended)
    if host.unattended_remark:
        plan.remark(host.unattended_remark)
    elif not choices.unattended:
        plan.remark(f"{host.title} sessions that you attend start no unattended successor here.")
    else:
        from continuity.ops.automations import chain

        plan.remark(f"{host.title} successors start unattended here, at your cost. {back}")
        plan.remark(chain.limits(config))
        for check in _checks(store, choices.dry_run) or [""]:
            subject = f"`{check}`" if check else "a line's check"
            plan.remark(f"To let them run {subject}: {hosts.load(host.name).how_to_allow(check)}")


def _checks(store: Store, dry_run: bool) -> list[str]:
    if dry_run:
        return []  # reading bundles writes a cache
    return list(
        dict.fromkeys(line.bundle.verify for line in lines.unfinished(store) if line.bundle and line.bundle.verify)
    )
