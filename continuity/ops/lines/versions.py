"""Writing to the record. Each function runs in its caller's transaction."""

from __future__ import annotations

import time

from continuity.ops.lines.in_force import Sealed, sealing_time
from continuity.ops.project import Project
from continuity.store.rows import Superseded, Version


def add(project: Project, line: str, text: str, digest: str) -> Version:
    """Returns the next version, which the caller may fill in and must `put`."""
    return Version(
        line=line,
        number=project.db.versions.latest_number(line) + 1,
        time=time.time(),
        digest=digest,
        text=text,
    )


def supersede(project: Project, version: Version, digests: set[str]) -> None:
    """Texts that this version has taken the place of: if git brings one back, it is not an edit."""
    for digest in digests - {""}:
        known = _known(project, version.line, digest)
        if digest == version.digest:
            known.version = version.number
        project.db.superseded.put(known)


def outlive(project: Project, line: str, sealed: Sealed) -> None:
    """The version that a new one follows is an earlier one from now on, whoever sealed it and by whatever clock."""
    known = _known(project, line, sealed.bundle.digest)
    known.sealed_at = max(known.sealed_at, sealing_time(sealed.bundle.stamp))
    if not known.version:
        known.text = sealed.text
    project.db.superseded.put(known)


def _known(project: Project, line: str, digest: str) -> Superseded:
    return project.db.superseded.get(line, digest) or Superseded(line=line, digest=digest, version=0)


def mark_removed(project: Project, line: str, digests: set[str]) -> None:
    """A version with no text. The earlier ones stay, so `log` can bring the line back."""
    version = add(project, line, "", "")
    project.db.versions.put(version)
    supersede(project, version, digests)
