"""The stamp that a bundle gets when it is sealed, and the tree that it is about."""

from __future__ import annotations

from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.git.tree import Tree
from continuity.ops.lines.in_force import Sealed
from continuity.ops.lines.places import Place, Places
from continuity.ops.project import Project
from continuity.ops.sealing import stamps
from continuity.ops.sessions import unsaved_work
from continuity.store.notes import timestamp
from continuity.store.rows import Automation
from continuity.store.session import MOST_FILES, Session
from continuity.structs import Json, Struct
from continuity.untrusted import mapping


class Occasion(Struct):
    line: str
    session: Session | None
    hop: Automation | None
    closed: str
    moves_here: bool


def stamp(
    project: Project, places: Places, bundle: Bundle, previous: Sealed | None, occasion: Occasion
) -> tuple[Json, str]:
    """The old stamp for as long as it is true, so that sealing twice changes nothing."""
    place = _place(project, places, bundle, previous, occasion)
    old: Json = {}
    if previous:
        old = previous.bundle.stamp
    if old.get("digest") == bundle.digest and old.get("closed") and not occasion.closed:
        return old, place.tree
    tree = places.tree(place.tree)
    new = stamps.make(tree, bundle, _files(tree, bundle, previous, occasion))
    if place.is_away:  # what is checked out says nothing of its work
        new = {key: value for key, value in old.items() if key not in ("session", "closed")}
        new |= {"time": timestamp(), "digest": bundle.digest}
    if occasion.session:
        new["session"] = occasion.session.id
    if occasion.closed:
        new["closed"] = occasion.closed
    if _still_holds(project, tree, occasion.line, old, new):
        return old, place.tree
    return new, place.tree


def _place(project: Project, places: Places, bundle: Bundle, previous: Sealed | None, occasion: Occasion) -> Place:
    """Editing a line's text from elsewhere does not move its work."""
    here = Place(tree=project.store.tree)
    if previous is None:
        return here
    hop = occasion.hop
    if hop and hop.line == occasion.line and places.tree(here.tree).branches() != hop.branches:
        return Place(tree=hop.tree, is_away=True)  # someone else has switched branch under it
    if occasion.session and unsaved_work.has_changes(project, occasion.session):
        return here
    if occasion.moves_here and previous.bundle.digest == bundle.digest:
        return here
    place = places.of(occasion.line, previous.bundle.stamp)
    if place.tree == project.store.root and not place.is_away:  # a line begins there, and goes where it is taken up
        return here
    return place


def _files(tree: Tree, bundle: Bundle, previous: Sealed | None, occasion: Occasion) -> list[str]:
    for path in bundle.files:
        if not stamps.is_inside(path):
            raise Refused("bad_file", f"`files` lists {path}. Give paths inside the tree, from its top: {tree.path}")
    if bundle.files:
        return bundle.files
    touched = tree.uncommitted()
    if occasion.session:
        touched = [*occasion.session.files, *touched]
    touched = list(dict.fromkeys(filter(str.isprintable, touched)))
    before = []
    if previous and not previous.bundle.files:
        before = list(mapping(previous.bundle.stamp.get("files")))
    if set(touched) <= set(before):  # committing a file does not end the next steps' resting on it
        return before
    return touched[:MOST_FILES]


def _still_holds(project: Project, tree: Tree, line: str, old: Json, new: Json) -> bool:
    if any(old.get(key) != new.get(key) for key in ("digest", "files", "closed", "branch")):
        return False
    marks = [mark for mark in project.db.marks.on_line(line) if mark.changed]
    return not stamps.judge(tree, {line: old}, marks)[line].stale
