"""A line's plan around each hop: its user's edits are taken in, and an accepted step is ticked."""

from __future__ import annotations

from continuity.errors import Refused
from continuity.ops.automations import conclusion, lifecycle
from continuity.ops.project import Project
from continuity.rules import verdict
from continuity.store.rows import Automation


def follow(project: Project, line: str) -> str:
    """Returns why no hop can be given a task, if so. The caller holds the documents' lock."""
    if project.db.plans.get(line) is None:
        return ""
    from continuity.ops.plans import edits

    try:
        edits.follow(project, line)
    except Refused as error:
        return error.message
    return ""


def after(project: Project, hop: Automation) -> Automation:
    """Once it has been checked, and before its work is committed."""
    if project.db.plans.get(hop.line) is None:
        return hop
    from continuity.ops.plans import ticks
    from continuity.ops.sessions import plan_edits

    known = conclusion.facts(project, hop)
    if verdict.rejection(known) or not known.left_no_step:
        plan_edits.mend(project, project.db.sessions.get(hop.session))
    with project.documents_locked():
        follow(project, hop.line)  # whether this was the last step depends on what has been added meanwhile
        if verdict.rejection(conclusion.facts(project, hop)):
            return hop
        trouble = ticks.write(project, hop.line, accepted=hop.id)
    with lifecycle.changing(project, hop) as current:
        current.remark = current.remark or trouble
    return current
