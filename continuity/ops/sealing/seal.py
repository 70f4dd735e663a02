"""Sealing: validate a bundle, stamp it, and keep the version."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress

from continuity.bundle import document
from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.git.tree import Tree
from continuity.ops import notes as note_ops
from continuity.ops.automations import lifecycle
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import carry_over, drafts, stamps
from continuity.ops.sealing.carry_over import Earlier
from continuity.ops.sessions import binding
from continuity.store import files, lines
from continuity.store.rows import Version
from continuity.store.session import MOST_FILES, Session
from continuity.structs import Json, Struct
from continuity.text import quote
from continuity.untrusted import mapping


class Request(Struct):
    line: str
    compose: Callable[[str], str] | None = None  # from the text as edited to the text to seal
    given: tuple[str, str] | None = None  # a document that `compose` lays over the bundle, and where it came from
    replaces: bool = False  # `compose` may drop words that were typed into the file
    new_goal: bool = False
    note: str = ""
    closed: str = ""  # how the line was closed: checked | unchecked | forced
    session: Session | None = None
    content: str | None = None  # the tree's content when the session wrote the bundle, if that was earlier


class Sealed(Struct):
    bundle: Bundle
    version: int
    changed: bool
    gone: list[str]  # steps that were open before, and are not now


def seal(project: Project, request: Request) -> Sealed:
    try:
        return _seal(project, request)
    except Refused as error:
        raise Redactor(project).refusal(request.line, error) from None


def _seal(project: Project, request: Request) -> Sealed:
    store, name, origin = project.store, request.line, lines.origin(request.line)
    if request.session and (why := binding.forbidden(project, request.session, name)):
        raise Refused("not_yours", why)
    # Whatever is slow comes before the lock.
    tree, db = project.tree(), project.db
    tree.statuses()
    committed = carry_over.committed(project, name)
    if request.session and request.content is None:
        request.content = project.content()
    with project.documents_locked():
        on_disk, edited = _texts(project, request)
        latest, intact = db.versions.latest(name), carry_over.as_sealed(project, name, on_disk)
        previous = intact or carry_over.last_sealed(project, name, committed)
        text = _composed(request, edited, previous)
        _check_goal(_validated(text, edited, request), previous, committed, request)
        text, closing_note = document.take_closing_note(text, origin)
        new_notes = [note_ops.checked(note) for note in (closing_note, request.note) if note.strip()]
        bundle = document.parse(text, origin)
        text = document.with_stamp(text, origin, _stamp(project, tree, bundle, previous, request))
        lines.decode(text.encode(errors="replace"), origin)  # nothing is written that could not be read back
        overwritten = {on_disk if edited != on_disk else "", edited if request.replaces else ""}
        for unsealed in overwritten - {"", text, previous.text if previous else ""}:
            drafts.keep(store, name, unsealed.encode())
        noted = note_ops.add_new(project, name, new_notes)
        version = _commit(project, request, text, on_disk, bundle)
        drafts.hand_out(store, name, text)
        changed = noted or text != on_disk or latest is None or version != latest.number
        gone = [step for step in (previous.bundle.next if previous else ()) if step not in bundle.next]
        return Sealed(bundle=lines.parse(store, name, text), version=version, changed=changed, gone=gone)


def _texts(project: Project, request: Request) -> tuple[str, str]:
    """The stored bundle, and the bundle as edited from this tree. A given document may replace a broken one."""
    store, name = project.store, request.line
    try:
        on_disk, edited = drafts.stored(store, name), drafts.working_text(store, name)
        if request.given:
            document.parse(edited, lines.origin(name))
    except Refused as error:
        if not request.given or error.reason in ("superseded", "newer_format"):
            raise
        drafts.keep_unreadable(store, name)
        return "", ""
    return on_disk, edited


def _composed(request: Request, edited: str, previous: Earlier | None) -> str:
    if not request.compose:
        return carry_over.completed(request.line, edited, previous)
    if previous and not edited.strip():
        return request.compose(previous.text)
    return request.compose(carry_over.completed(request.line, edited, previous))


def _validated(text: str, edited: str, request: Request) -> Bundle:
    """A fault is reported where it was typed: carrying over moves lines."""
    origin = lines.origin(request.line)
    try:
        return document.validate(text, origin)
    except Refused as error:
        for typed in filter(None, (request.given, (edited, origin))):
            try:
                document.validate(*typed, partial=True)
            except Refused as own:
                if own.reason == error.reason:
                    raise own from None
        raise


def _goal_of(text: str) -> str:
    with suppress(Refused):
        return document.parse(text, "").goal
    return ""


def _check_goal(bundle: Bundle, previous: Earlier | None, committed: str, request: Request) -> None:
    if previous is None or request.new_goal or bundle.goal.split() == previous.bundle.goal.split():
        return
    if bundle.goal.split() != _goal_of(committed).split():
        name = quote(request.line)
        raise Refused(
            "goal_changed",
            f"{lines.origin(request.line)}: the Goal is not the sealed one. Restore it word for word (`continuity log "
            f"{name} --show last` has it), or, if the user has changed it, add --new-goal to your `continuity handoff "
            f"{name} ...` command.",
        )


def _files(tree: Tree, bundle: Bundle, previous: Earlier | None, request: Request) -> list[str]:
    if outside := [path for path in bundle.files if not stamps.is_inside(path)]:
        raise Refused("bad_file", f"`files` lists {outside[0]}. Give paths inside the tree, from its top: {tree.path}")
    if bundle.files:
        return bundle.files
    touched = dict.fromkeys([*(request.session.files if request.session else ()), *tree.uncommitted()])
    touched = dict.fromkeys(path for path in touched if path.isprintable())
    before = list(mapping(previous.bundle.stamp.get("files"))) if previous and not previous.bundle.files else []
    # Committing a file does not end the next steps' resting on it.
    return before if touched.keys() <= set(before) else list(touched)[:MOST_FILES]


def _stamp(project: Project, tree: Tree, bundle: Bundle, previous: Earlier | None, request: Request) -> Json:
    """The old stamp for as long as it is true, so that sealing twice changes nothing."""
    stamp = stamps.make(tree, bundle, _files(tree, bundle, previous, request))
    old = previous.bundle.stamp if previous else {}
    if old.get("digest") == bundle.digest and old.get("closed") and not request.closed:
        return old
    stamp |= {"session": request.session.id} if request.session else {}
    stamp |= {"closed": request.closed} if request.closed else {}
    if all(old.get(key) == stamp.get(key) for key in ("digest", "files", "closed")):
        marks = [mark for mark in project.db.marks.on_line(request.line) if mark.changed]
        if not stamps.judge(tree, {request.line: old}, marks)[request.line].stale:
            return old
    return stamp


def _commit(project: Project, request: Request, text: str, on_disk: str, bundle: Bundle) -> int:
    db, name = project.db, request.line
    with db.transaction():
        session = request.session and db.sessions.get(request.session.id)
        automation = db.automations.get(session.automation if session else _automation_here())
        if automation and (automation.line, automation.status) != (name, "running"):
            automation = None
        latest = db.versions.latest(name)
        if latest is None or latest.text != text:
            latest = Version(
                line=name,
                number=latest.number + 1 if latest else 1,
                time=time.time(),
                digest=bundle.digest,
                text=text,
                session=session.id if session else "",
                automation=automation.id if automation else "",
            )
            db.versions.put(latest)
        db.marks.drop_line(name)
        if automation:
            with lifecycle.changing(project, automation) as hop:
                hop.sealed = True
        if session:
            _credit(project, session, request, latest.number, new=not on_disk)
        if text != on_disk:
            files.write_text(project.store.bundle_path(name), text)
    return latest.number


def _automation_here() -> str:
    return os.environ.get(binding.AUTOMATION_VARIABLE, "")


def _credit(project: Project, session: Session, request: Request, version: int, new: bool) -> None:
    if not session.line and len((request.session or session).edited) < 2:  # several at once name no line
        binding.bind(project, session, request.line)
    if session.line == request.line:
        session.seal_own_line(version, request.content or "", time.time())
    elif new:
        session.create_line(request.line)
    session.drop_edit(request.line)
    project.db.sessions.put(session)
