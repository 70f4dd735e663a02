"""What stands of a bundle that was edited since sealing: its own text, and all that a rewrite left out.

Sealing, `state`, the prompt and `done` all ask here, so that none of them drops a check or a constraint.
"""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.ops.sealing import stamps
from continuity.store import cache, lines
from continuity.structs import Json, Struct


class Earlier(Struct):
    text: str
    bundle: Bundle


def committed(project: Project, line: str) -> str:
    from continuity.git.tree import Tree

    repository = Tree(project.store.root, (), project.patience).repositories.get(".")
    return repository.committed(lines.origin(line)) if repository else ""


def as_sealed(project: Project, line: str, text: str, shelf: str = "lines") -> Earlier | None:
    """None unless the text is a bundle that has not changed since it was sealed."""
    with suppress(Refused):
        if text and lines.is_sealed(bundle := lines.parse(project.store, line, text, shelf)):
            return Earlier(text=text, bundle=bundle)
    return None


def last_sealed(project: Project, line: str, in_git: str = "") -> Earlier | None:
    """The newer of this machine's last version and the committed text."""
    latest = None
    with suppress(sqlite3.Error, Refused):  # damaged run state stops no reader, and a writer meets it anyway
        latest = project.db.versions.latest(line)
    found = as_sealed(project, line, latest.text if latest else "", "sealed"), as_sealed(project, line, in_git, "git")
    return max(filter(None, found), key=lambda earlier: stamps.sealed_at(earlier.bundle.stamp) or 0, default=None)


def completed(line: str, text: str, earlier: Earlier | None) -> str:
    from continuity.bundle import document

    if earlier is None or text == earlier.text:
        return text
    origin = lines.origin(line)
    whole = document.carry_over(text, earlier.text, origin)
    if earlier.bundle.status == "done" and (own := document.parse(text, origin)).next and own.status == "open":
        return document.update(whole, origin, keys={"status": "open"})  # new steps reopen the line
    return whole


def whole(project: Project, line: str, text: str) -> str:
    """The text as sealing would complete it."""
    if as_sealed(project, line, text):
        return text
    return completed(line, text, last_sealed(project, line, committed(project, line)))


def bundle(project: Project, line: str, edited: Bundle, earlier: Earlier) -> Bundle:
    """An unsealed bundle, completed. It is judged by the last stamp, but never passes for sealed."""

    def fields() -> Json:
        from continuity.bundle import document

        return vars(document.parse(completed(line, lines.read(project.store, line), earlier), lines.origin(line)))

    found = cache.parsed(project.store.run_path(), f"whole/{line}", f"{edited.digest} {earlier.bundle.digest}", fields)
    found["stamp"] = (edited.stamp or earlier.bundle.stamp) | {"digest": ""}
    return Bundle(**found)
