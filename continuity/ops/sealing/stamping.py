"""The stamp that a bundle gets when it is sealed, and the tree that it is about."""

from __future__ import annotations

import os

from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.git.tree import Tree
from continuity.ops.lines.in_force import Sealed
from continuity.ops.lines.places import Place, Places
from continuity.ops.project import Project
from continuity.ops.sealing import stamps, tracing
from continuity.ops.sealing.footprints import Footprints
from continuity.ops.sessions import unsaved_work
from continuity.store.notes import timestamp
from continuity.store.rows import Automation, Footprint
from continuity.store.session import MOST_FILES, Session
from continuity.structs import Json, Struct
from continuity.untrusted import mapping

_LARGEST = 1 << 20


class Occasion(Struct):
    line: str
    session: Session | None
    hop: Automation | None
    closed: str
    moves_here: bool
    closed_steps: list[str]


class Stamped(Struct):
    stamp: Json
    tree: str  # that the line's work is in
    footprint: Footprint | None = None  # None: it stays as it is


def stamp(project: Project, places: Places, bundle: Bundle, previous: Sealed | None, occasion: Occasion) -> Stamped:
    """The old stamp for as long as it is true, so that sealing twice changes nothing."""
    place = _place(project, places, bundle, previous, occasion)
    old: Json = {}
    if previous:
        old = previous.bundle.stamp
    stamped = Stamped(stamp=old, tree=place.tree)
    if old.get("digest") == bundle.digest and old.get("closed") and not occasion.closed:
        return stamped
    tree = places.tree(place.tree)
    _refuse_outside(tree, bundle.files)
    if place.is_away:  # what is checked out says nothing of its work
        new = {key: value for key, value in old.items() if key not in ("session", "closed")}
        new |= {"time": timestamp(), "digest": bundle.digest}
    else:
        traced = tracing.trace(project, tree, _sealing(bundle, previous, occasion))
        stamped.footprint = traced.footprint
        new = _made(tree, bundle, traced)
    if occasion.session:
        new["session"] = occasion.session.id
    if occasion.closed:
        new["closed"] = occasion.closed
    if not _still_holds(project, tree, occasion.line, bundle, old, new):
        stamped.stamp = new
    return stamped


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


def _refuse_outside(tree: Tree, paths: list[str]) -> None:
    for path in paths:
        if not stamps.is_inside(path):
            raise Refused("bad_file", f"`files` lists {path}. Give paths inside the tree, from its top: {tree.path}")


def _sealing(bundle: Bundle, previous: Sealed | None, occasion: Occasion) -> tracing.Sealing:
    sealing = tracing.Sealing(
        line=occasion.line,
        session=occasion.session,
        closed_steps=occasion.closed_steps,
        open_steps=bundle.next,
        by_products=(),
        is_reviewed=False,
        rested_on=[],
    )
    if occasion.hop:
        sealing.by_products = occasion.hop.by_products
    elif previous and occasion.moves_here:
        sealing.is_reviewed = previous.bundle.digest == bundle.digest
    if bundle.files:
        sealing.rested_on = None
    elif previous and not previous.bundle.files:
        sealing.rested_on = list(mapping(previous.bundle.stamp.get("files")))
    return sealing


def _made(tree: Tree, bundle: Bundle, traced: tracing.Traced) -> Json:
    """A stamp is read by people and each of its files by `state`, so the many and the large are left to the record."""
    if bundle.files:
        return stamps.make(tree, bundle, bundle.files)
    small: list[str] = []
    for path in traced.rests_on:
        if len(small) < MOST_FILES and _size(tree, path) <= _LARGEST:
            small.append(path)
    made = stamps.make(tree, bundle, small)
    if len(traced.rests_on) > len(small):
        made["more"] = str(len(traced.rests_on) - len(small))
    return made


def _size(tree: Tree, path: str) -> int:
    try:
        return os.path.getsize(os.path.join(tree.path, path))
    except OSError:
        return 0


def _still_holds(project: Project, tree: Tree, line: str, bundle: Bundle, old: Json, new: Json) -> bool:
    if any(old.get(key) != new.get(key) for key in ("digest", "files", "more", "closed", "branch")):
        return False
    marks = [mark for mark in project.db.marks.on_line(line) if mark.changed]
    known = stamps.Known(footprints=Footprints(project), bundles={line: bundle})
    return not stamps.judge(tree, {line: old}, marks, known)[line].stale
