"""What `handoff` and `import` do around sealing."""

from __future__ import annotations

import os
from functools import partial

from continuity.bundle import document
from continuity.errors import Refused
from continuity.ops.automations import status
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.ops.sealing import drafts
from continuity.ops.sealing.proposals import Author
from continuity.ops.sealing.seal import Request, Result, seal
from continuity.ops.sessions import bundle_edits, caller
from continuity.rules import secrets
from continuity.store import files, lines, paths
from continuity.structs import Json, Struct
from continuity.system import real_path
from continuity.text import quote


class Changes(Struct):
    given: str | None = None  # a whole or partial bundle
    origin: str = ""
    goal: str | None = None
    next: list[str] | None = None
    added: tuple[str, ...] = ()
    done: tuple[int | str, ...] = ()
    keys: Json
    constraints: tuple[str, ...] = ()
    question: str = ""
    note: str = ""
    new_goal: bool = False

    def is_empty(self) -> bool:
        return not any(vars(self).values())


def hand_off(project: Project, line: str, changes: Changes) -> Result | None:
    """None if the record cannot be written from here, and the change waits in a file for the hook to seal."""
    brings_goal = changes.goal is not None or changes.given is not None
    if not (brings_goal or in_force.exists(project, line) or os.path.exists(project.store.draft_path(line))):
        raise _no_such_line(project, line)
    if not project.store.is_writable():
        _leave_to_hook(project, line, changes)
        return None
    _settle_dead_hop(project, line)
    request = Request(
        line=line,
        author=author(project, line),
        compose=lambda text: _apply(project, line, text, changes),
        replaces=brings_goal or changes.next is not None,
        afresh=brings_goal and _is_over(project, line),
        new_goal=changes.new_goal,
        moves_here=not changes.note,
        note=changes.note,
    )
    if changes.given is not None:
        request.given = (changes.given, changes.origin)
    if not (changes.is_empty() or request.author.unattended):  # with none, a person vouches for the file
        _seal_hops_edit(project, line)
    return seal(project, request)


def settle_hops_edit(project: Project, line: str) -> None:
    """Before a person's change is laid over the file."""
    _settle_dead_hop(project, line)
    _seal_hops_edit(project, line)


def _settle_dead_hop(project: Project, line: str) -> None:
    """What it left in the file is its proposal, for its check to judge."""
    if any(map(status.is_abandoned, project.db.automations.active_on(line))):
        from continuity.ops.automations import conclusion

        conclusion.settle(project)


def _seal_hops_edit(project: Project, line: str) -> None:
    """What a running hop has written is weighed as its proposal, and does not pass for its user's along with theirs."""
    for hop in project.db.automations.active_on(line):
        session = project.db.sessions.get(hop.session)
        if session and session.is_unattended_hop and line in session.edited:
            bundle_edits.seal_edited(project.in_tree(hop.tree), session)


def author(project: Project, line: str) -> Author:
    """Whoever is running this command."""
    hop = caller.unattended_hop(project)
    session = caller.session(project, line)
    if hop and session is None:
        session = project.db.sessions.get(hop.session)
    unattended = bool(hop or (session and session.is_unattended))
    return Author(session=session, hop=hop, unattended=unattended, can_be_asked=True)


def _no_such_line(project: Project, line: str) -> Refused:
    start = f'continuity handoff {quote(line)} --goal "..." --next "..."'
    message = f"There is no line {line!r} yet, and a new one needs a goal: `{start}`."
    others = in_force.listed(project)
    if others:
        message += f" The lines are: {', '.join(others)}."
    return Refused("no_goal", message)


def _is_over(project: Project, line: str) -> bool:
    """It was closed, and its file is gone."""
    if os.path.lexists(project.store.bundle_path(line)):
        return False
    return in_force.load(project, line).status == "done"


def _apply(project: Project, line: str, text: str, changes: Changes) -> str:
    origin = lines.origin(line)
    update = partial(document.update, origin=origin, language=project.config.language)
    was_done = bool(text) and document.parse(text, origin).status == "done"
    brings_steps = bool(changes.next or changes.added)
    if changes.given is not None:
        given = document.parse(changes.given, changes.origin)
        brings_steps = brings_steps or bool(given.next)
        if lines.is_sealed(given):  # it is whole: it restores, and takes nothing from later versions
            text = changes.given
        else:
            text = document.carry_over(changes.given, text, changes.origin, everything=True)
    keys = dict(changes.keys)
    if was_done and brings_steps:
        keys.setdefault("status", "open")
    if changes.question:
        keys["status"] = "blocked"
    if changes.question or keys.get("status") == "open":
        text = document.with_question(text, origin, changes.question, project.config.language)
    if changes.constraints:
        text = update(text, constraints=changes.constraints)
    if changes.goal is not None or changes.next is not None or changes.done or keys:
        text = update(text, goal=changes.goal, next=changes.next, done=changes.done, keys=keys)
    if changes.added:
        text = update(text, next=[*document.parse(text, origin).next, *changes.added])
    return text


def _leave_to_hook(project: Project, line: str, changes: Changes) -> None:
    store = project.store
    origin = lines.origin(line)
    text = drafts.edited(store, line)
    if text is None:
        text = in_force.text(project, line)
        drafts.hand_out(store, line, text)
    text = _apply(project, line, in_force.whole(project, line, text), changes)
    latest = in_force.recorded(project, line)
    if latest:  # under its own stamp, an earlier version would be taken for git's doing
        text = document.with_stamp(text, origin, latest.bundle.stamp)
    text = document.update(text, origin, note=changes.note, language=project.config.language)
    secrets.refuse(text, origin)
    document.validate(text, origin)
    files.write_text(store.draft_path(line), text)


def in_tree(project: Project, path: str) -> str:
    """A path as typed in the working directory, from the top of the tree; empty if it lies outside."""
    tree = project.store.tree
    folder, name = os.path.split(os.path.abspath(path))
    full = os.path.join(real_path(folder), name)
    from_top = os.path.join(tree, path)
    if not os.path.lexists(full) and os.path.lexists(from_top):
        full = os.path.normpath(from_top)
    return paths.relative(full, tree)
