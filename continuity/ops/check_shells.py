"""The shell that each check was written for. On Windows the same words may pass in one shell and fail in another."""

from __future__ import annotations

from continuity.checksum import checksum
from continuity.ops.project import Project
from continuity.store.rows import CheckShell
from continuity.store.session import Session


def of(project: Project, check: str) -> str:
    """Empty if that is not known."""
    known = project.db.check_shells.get(check)
    if known is None:
        return ""
    return known.program


def typed(project: Project, check: str) -> None:
    """It is an argument of this command."""
    from continuity.system import shells

    program = shells.callers()
    if check and program:
        project.db.check_shells.put(CheckShell(command=check, program=program))


def sealed_by(project: Project, session: Session, check: str, *, is_new: bool) -> None:
    """The shell in which the agent ran it; failing that, for a check of its own, the one that it last used."""
    used = session.shells or {}
    dialect = used.get(checksum(check.strip()))
    if not is_new and (dialect is None or of(project, check)):
        return
    from continuity.ops.install import layouts, shells

    dialect = dialect or next(reversed(used.values()), "")
    program = shells.on_windows(layouts.load(session.host), dialect)
    project.db.check_shells.put(CheckShell(command=check, program=program))
