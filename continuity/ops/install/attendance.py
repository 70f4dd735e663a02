"""`install --unattended` and `--attended`: recording the choice, and saying what follows from it."""

from __future__ import annotations

from continuity import hosts
from continuity.ops.install.layouts import Layout
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.store import enrolment
from continuity.store.config import Config
from continuity.store.paths import Store


def recall(host: Layout, store: Store) -> list[str]:
    """What to say when no new choice is made."""
    if not enrolment.has(store.root, enrolment.unattended(host.name)):
        return []
    return [f"{host.title} successors still start unattended here, as you chose. {_way_back(host)}"]


def choose(host: Layout, store: Store, config: Config, *, unattended: bool, dry_run: bool) -> list[str]:
    """Returns what to say."""
    if not dry_run:
        enrolment.choose(store.root, enrolment.unattended(host.name), unattended)
    if host.unattended_remark and unattended:
        return [f"{host.unattended_remark} {_way_back(host)}"]
    if host.unattended_remark:
        return [f"{host.title} schedules successors here only for sessions that have full access."]
    if not unattended:
        return [f"{host.title} sessions that you attend start no unattended successor here."]

    from continuity.ops.automations import display

    checks = []
    if not dry_run:  # reading bundles writes a cache
        checks = _checks(store)
    return [
        f"{host.title} successors start unattended here, at your cost. {_way_back(host)}",
        display.limits(config),
        *_permissions(host, checks),
    ]


def _way_back(host: Layout) -> str:
    return f"To take that back: continuity install {host.name} --attended"


def _checks(store: Store) -> list[str]:
    checks = []
    for line in in_force.unfinished(Project(store).for_reading()):
        if line.bundle and line.bundle.verify:
            checks.append(line.bundle.verify)
    return checks


def _permissions(host: Layout, checks: list[str]) -> list[str]:
    how_to_allow = hosts.load(host.name).how_to_allow
    if not checks:
        return [f"To let them run a line's check: {how_to_allow('')}"]
    return [f"To let them run `{check}`: {how_to_allow(check)}" for check in checks]
