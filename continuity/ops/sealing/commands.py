"""What `handoff`, `import` and `done` do around sealing."""

from __future__ import annotations

import os
import subprocess
import sys
from functools import partial

from continuity.bundle import document
from continuity.errors import Refused
from continuity.ops.automations import chain
from continuity.ops.project import Project
from continuity.ops.sealing import carry_over, drafts
from continuity.ops.sealing.seal import Request, Sealed, seal
from continuity.ops.sessions import caller
from continuity.rules import secrets
from continuity.store import files, lines, names, paths
from continuity.structs import Json, Struct
from continuity.text import counted, harmless, quote


class Changes(Struct):
    given: str | None = None  # a whole or partial bundle
    origin: str = ""
    goal: str | None = None
    next: list[str] | None = None
    added: tuple[str, ...] = ()
    done: tuple[int | str, ...] = ()
    keys: Json
    note: str = ""
    new_goal: bool = False


def hand_off(project: Project, line: str, changes: Changes) -> Sealed | None:
    """None if the store cannot be written from here, and the change waits in a draft for the hook to seal."""
    store = project.store
    flags = changes.goal is not None or changes.next is not None or changes.done or changes.added or changes.keys
    if (
        changes.goal is None
        and changes.given is None
        and not (_exists(project, line) or (flags and project.db.versions.latest_number(line)))
    ):
        known = f" The lines are: {', '.join(others)}." if (others := names.listed(store)) else ""
        start = f'continuity handoff {quote(line)} --goal "..." --next "..."'
        raise Refused("no_goal", f"There is no line {line!r} yet, and a new one needs a goal: `{start}`.{known}")
    if store.drafts and not os.access(store.dir, os.W_OK):
        _write_draft(project, line, changes)
        return None

    request = Request(
        line=line,
        compose=lambda text: _apply(project, line, text, changes),
        given=None if changes.given is None else (changes.given, changes.origin),
        replaces=(changes.given, changes.goal, changes.next) != (None, None, None),
        new_goal=changes.new_goal,
        note=changes.note,
    )
    return _seal_as_caller(project, request)


def _exists(project: Project, line: str) -> bool:
    return os.path.lexists(project.store.bundle_path(line)) or os.path.exists(project.store.draft_path(line))


def _seal_as_caller(project: Project, request: Request) -> Sealed:
    request.session = caller.session(project, request.line)
    return seal(project, request)


def _apply(project: Project, line: str, text: str, changes: Changes) -> str:
    origin, keys = lines.origin(line), dict(changes.keys)
    was_done = bool(text) and document.parse(text, origin).status == "done"
    if changes.given is not None:
        # A version that was once sealed is whole: it restores, and takes nothing from later ones.
        whole = lines.is_sealed(document.parse(changes.given, changes.origin))
        text = changes.given if whole else document.carry_over(changes.given, text, changes.origin, everything=True)
    if was_done and (changes.next or changes.added or (changes.given and document.parse(changes.given, origin).next)):
        keys.setdefault("status", "open")
    update = partial(document.update, origin=origin, language=project.config.language)
    if changes.goal is not None or changes.next is not None or changes.done or keys:
        text = update(text, goal=changes.goal, next=changes.next, done=changes.done, keys=keys)
    return update(text, next=[*document.parse(text, origin).next, *changes.added]) if changes.added else text


def _write_draft(project: Project, line: str, changes: Changes) -> None:
    store, origin = project.store, lines.origin(line)
    if changes.new_goal:
        raise Refused("cannot_write", "The store is read-only from here. Change the goal from outside the sandbox.")
    if (text := drafts.edited(store, line)) is None:
        drafts.hand_out(store, line, text := drafts.stored(store, line))
    text = _apply(project, line, text, changes)
    text = document.update(text, origin, note=changes.note, language=project.config.language)
    document.validate(text, origin)
    files.write_text(store.draft_path(line), text)


def in_tree(project: Project, path: str) -> str:
    """A path as typed in the working directory, from the top of the tree; empty if it lies outside."""
    folder, name = os.path.split(os.path.abspath(path))
    full = os.path.join(os.path.realpath(folder), name)
    if not os.path.lexists(full) and os.path.lexists(from_top := os.path.join(project.store.tree, path)):
        full = os.path.normpath(from_top)
    inside = paths.is_within(full, project.store.tree)
    return os.path.relpath(full, project.store.tree).replace(os.sep, "/") if inside else ""


def close(project: Project, line: str, *, force: bool, output: int) -> Sealed:
    """Runs the line's check, which writes to the file descriptor `output`, and closes the line if all is well."""
    origin, name = lines.origin(line), quote(line)
    edited = drafts.working_text(project.store, line)
    digest = document.validate(edited, origin, partial=True).digest
    checked = document.validate(carry_over.whole(project, line, edited), origin)
    if not force:
        _run_check(project, line, checked.verify, output)
        if checked.next:
            raise Refused(
                "open_steps",
                f"{line} has {counted(len(checked.next), 'open step')}. Mark one done with `continuity handoff {name} "
                f"--done 1`, or close it anyway with `continuity done {name} --force`.",
            )

    def compose(text: str) -> str:
        if document.parse(drafts.working_text(project.store, line), origin).digest != digest:
            raise Refused("superseded", f"The bundle changed while the check ran. Run `continuity done {name}` again.")
        return document.update(text, origin, keys={"status": "done"})

    how = "forced" if force else "checked" if checked.verify else "unchecked"
    sealed = _seal_as_caller(project, Request(line=line, compose=compose, closed=how))
    chain.overtake(project, line, "the line was closed")
    return sealed


def _run_check(project: Project, line: str, command: str, output: int) -> None:
    if not command:
        return
    shown = secrets.mask(command)
    print(harmless(f"$ {shown}"), file=sys.stderr, flush=True)
    code = subprocess.run(
        command, shell=True, cwd=project.store.tree, stdin=subprocess.DEVNULL, stdout=output
    ).returncode
    if code:
        raise Refused(
            "check_failed",
            f"The check failed with exit status {code}, so {line} stays open. Mend that and run "
            f"`continuity done {quote(line)}` again, or add --force.",
        )
