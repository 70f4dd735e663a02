"""The shell that each check was written for. On Windows the same words may pass in one shell and fail in another."""

from __future__ import annotations

from continuity.checksum import checksum
from continuity.ops.project import Project
from continuity.ops.sessions import caller
from continuity.store.rows import CheckShell
from continuity.store.session import Session
from continuity.system import SEVERAL_SHELLS


def of(project: Project, check: str) -> str:
    """Empty if that is not known."""
    known = project.db.check_shells.get(_as_sealed(check))
    if known is None:
        return ""
    return known.program


def typed(project: Project, check: str | None) -> None:
    """It is an argument of this command. Only a person changes a shell that is known."""
    if not (SEVERAL_SHELLS and check):
        return
    from continuity.system import shells

    program = shells.callers()
    if program and (caller.is_person(project) or not of(project, check)):
        _keep(project, check, program)


def sealed_by(project: Project, session: Session, check: str, *, is_new: bool) -> None:
    """The shell in which the agent ran it; failing that, for a check of its own, the one that it last used."""
    used = session.shells or {}
    dialect = used.get(checksum(check.strip()))
    if of(project, check) or not (dialect or is_new):
        return
    from continuity.ops.install import layouts, shells

    dialect = dialect or next(reversed(used.values()), "")
    _keep(project, check, shells.on_windows(layouts.load(session.host), dialect))


def _keep(project: Project, check: str, program: str) -> None:
    project.db.check_shells.put(CheckShell(command=_as_sealed(check), program=program))


def _as_sealed(check: str) -> str:
    return check.replace("\r\n", "\n").strip()
