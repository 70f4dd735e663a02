"""Running the user's own `notify` command: once when a chain ends, and when a hop waits for them."""

from __future__ import annotations

import os
import subprocess

from continuity.bundle import question
from continuity.ops.automations import lifecycle, processes
from continuity.ops.automations.lifecycle import ACTIVE
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store import faults
from continuity.store.rows import Automation
from continuity.system import programs, shells
from continuity.text import harmless, quote, without_middle

_PATIENCE = 60
_VARIABLE_BYTES = 30_000  # with more, the command would not start on some systems


def if_chain_ended(project: Project, automation_id: str) -> None:
    if not project.config.automation_notify:
        return
    with project.db.transaction():
        ended = project.db.automations.get(automation_id)
        if ended is None or ended.status in ACTIVE or ended.successor or ended.notified:
            return
        with lifecycle.changing(project, ended) as current:
            current.notified = True
    send(project, ended)


def send(project: Project, automation: Automation) -> None:
    """Users' text reaches the command as data only: in variables and on stdin, never in the command line."""
    command = project.config.automation_notify
    if not command:
        return
    redactor = Redactor(project)
    reason = harmless(redactor.text(automation.line, automation.reason))
    asked = harmless(redactor.text(automation.line, question.of(in_force.load(project, automation.line).bundle)))
    message = f"continuity: {automation.line} {automation.status}"
    if reason:
        message += f": {reason}"
    if asked:
        message = f"continuity: {automation.line} asks: {asked}\ncontinuity answer {quote(automation.line)} TEXT"
    variables = {
        "CONTINUITY_ID": automation.id,
        "CONTINUITY_LINE": automation.line,
        "CONTINUITY_STATUS": automation.status,
        "CONTINUITY_REASON": reason,
        "CONTINUITY_TREE": automation.tree,
        "CONTINUITY_QUESTION": without_middle(asked, _VARIABLE_BYTES),
        "CONTINUITY_MESSAGE": without_middle(message, _VARIABLE_BYTES),
    }
    if isinstance(command, str):  # not in `cmd`, which would read a variable's text as code
        command = shells.invocation(shells.usable(""), command)
    try:
        _run(list(command), processes.clean_environment() | variables, message)
    except (OSError, subprocess.SubprocessError) as error:
        faults.record(project.store, "automation.notify", error.with_traceback(None))


def _run(argv: list[str], environment: dict[str, str], message: str) -> None:
    with programs.start(argv, environment, stdin=subprocess.PIPE, cwd=os.path.expanduser("~")) as child:
        try:
            child.communicate(f"{message}\n".encode(errors="replace"), _PATIENCE)
        except subprocess.TimeoutExpired:
            child.kill()
            raise
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, argv)
