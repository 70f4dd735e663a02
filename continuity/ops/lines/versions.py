"""Writing to the record. Each function runs in its caller's transaction."""

from __future__ import annotations

import time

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
        is_own = digest == version.digest
        if is_own or project.db.superseded.get(version.line, digest) is None:
            project.db.superseded.put(Superseded(line=version.line, digest=digest, version=version.number * is_own))


def mark_removed(project: Project, line: str, digests: set[str]) -> None:
    """A version with no text. The earlier ones stay, so `log` can bring the line back."""
    version = add(project, line, "", "")
    project.db.versions.put(version)
    supersede(project, version, digests)
