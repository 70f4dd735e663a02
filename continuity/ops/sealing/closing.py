"""`done`: running a line's check where its work is, and closing the line."""

from __future__ import annotations

import subprocess
import sys

from continuity.bundle import document
from continuity.errors import Refused
from continuity.ops.automations import chain
from continuity.ops.lines import in_force, places
from continuity.ops.project import Project
from continuity.ops.sealing import commands, drafts
from continuity.ops.sealing.seal import Request, Result, seal
from continuity.rules import secrets
from continuity.store import lines
from continuity.text import counted, harmless, quote


def close(project: Project, line: str, *, force: bool, output: int) -> Result:
    """The check writes to the file descriptor `output`."""
    origin = lines.origin(line)
    name = quote(line)
    if not project.store.is_writable():
        raise Refused("cannot_write", f"The record is read-only from here. Close {line} from outside the sandbox.")
    author = commands.author(project, line)
    if author.unattended:  # so that the check and the steps are those that stand, not those that it wrote
        seal(project, Request(line=line, author=author))
    edited = _working_text(project, line)
    digest = document.validate(edited, origin, partial=True).digest
    bundle = document.validate(in_force.whole(project, line, edited), origin)
    how = "forced"
    if not force:
        how = _check(places.project_of(project, line), line, bundle.verify, output)
    if bundle.next and not force:
        raise Refused(
            "open_steps",
            f"{line} has {counted(len(bundle.next), 'open step')}. Mark one done with `continuity handoff {name} "
            f"--done 1`, or close it anyway with `continuity done {name} --force`.",
        )

    def compose(text: str) -> str:
        if document.parse(_working_text(project, line), origin).digest != digest:
            raise Refused("superseded", f"The bundle changed while the check ran. Run `continuity done {name}` again.")
        return document.update(text, origin, keys={"status": "done"})

    result = seal(project, Request(line=line, author=author, compose=compose, closed=how))
    chain.overtake(project, line, "the line was closed")
    return result


def _working_text(project: Project, line: str) -> str:
    return drafts.working_text(project.store, line, in_force.text(project, line))


def _check(project: Project, line: str, command: str, output: int) -> str:
    """Returns how the line may be closed."""
    if not command:
        return "unchecked"
    print(harmless(f"$ {secrets.mask(command)}"), file=sys.stderr, flush=True)
    done = subprocess.run(command, shell=True, cwd=project.store.tree, stdin=subprocess.DEVNULL, stdout=output)
    if done.returncode:
        raise Refused(
            "check_failed",
            f"The check failed with exit status {done.returncode}, so {line} stays open. Mend that and run "
            f"`continuity done {quote(line)}` again, or add --force.",
        )
    return "checked"
