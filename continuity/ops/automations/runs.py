"""The terms that a person set for some chains, and what those have used."""

from __future__ import annotations

from contextlib import contextmanager

from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.rules.brakes import CENT
from continuity.store.rows import Approval, Automation, Run
from continuity.text import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def of(project: Project, automation: Automation) -> Run:
    """A chain that a session's guard began has the default terms."""
    return project.db.runs.get(automation.run) or Run(id="", created=automation.created)


@contextmanager
def changing(project: Project, automation: Automation) -> Iterator[Run]:
    with project.db.transaction():
        run = of(project, automation)
        yield run
        if run.id:
            project.db.runs.put(run)


def commits(project: Project, automation: Automation) -> bool:
    """A line stays in its worktree, and goes on being committed there, whether or not a later run asks again."""
    from continuity.git.repository import is_a_lines_own

    run = of(project, automation)
    return run.commit or (bool(run.id) and is_a_lines_own(automation.branches.get(".", "")))


def cost_share(project: Project, automation: Automation) -> float | None:
    """A host tells its cost only when it ends, so what running hops were granted is set aside until then.

    The rest is split among the trees in which a hop may start, since hops in one tree take turns.
    """
    run = of(project, automation)
    if run.max_cost_usd is None:
        return None
    free = run.max_cost_usd - run.cost_usd
    waiting = {automation.tree}
    busy = set()
    for other in project.db.automations.active():
        if other.run != run.id or other.id == automation.id:
            continue
        if other.status == "running" and other.cost_usd is None:
            free -= other.granted_usd or 0
            busy.add(other.tree)
        else:
            waiting.add(other.tree)
    return round(free / max(1, len(waiting - busy)), 4)


def awaits_money(project: Project, automation: Automation) -> bool:
    """There is some left, but running hops may still spend it."""
    share = cost_share(project, automation)
    if share is None or share >= CENT / 2:
        return False
    return any(other.run == automation.run and other.status == "running" for other in project.db.automations.active())


def count_unknown_cost(project: Project, hop: Automation) -> None:
    """For a hop whose host has gone."""
    with changing(project, hop) as run:
        ended = project.db.automations.get(hop.id) or hop
        if ended.tokens and ended.cost_usd is None:
            run.cost_unknown = True


def approve(project: Project, check: str) -> None:
    project.db.approvals.put(Approval(command=check))


def is_approved(project: Project, check: str) -> bool:
    return project.db.approvals.get(check) is not None


def check_for(project: Project, automation: Automation) -> tuple[str, str]:
    """The command that its runner may run or, failing that, why there is none."""
    sealed = in_force.recorded(project, automation.line)
    if sealed is None or not sealed.bundle.verify:
        return "", "the line has no check"
    if of(project, automation).no_check:
        return "", "--no-check was given"
    if not is_approved(project, sealed.bundle.verify):
        return "", f"its check is not approved; `continuity run {quote(automation.line)}` shows it and approves it"
    return sealed.bundle.verify, ""
