"""Running the user's own `notify` command, once, when a chain ends."""

from __future__ import annotations

import os
import subprocess

from continuity.ops.automations import lifecycle, processes
from continuity.ops.automations.lifecycle import ACTIVE
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.store import faults
from continuity.text import harmless

_PATIENCE = 60


def if_chain_ended(project: Project, automation_id: str) -> None:
    if not (command := project.config.automation_notify):
        return
    with project.db.transaction():
        ended = project.db.automations.get(automation_id)
        if ended is None or ended.status in ACTIVE or ended.successor or ended.notified:
            return
        with lifecycle.changing(project, ended) as current:
            current.notified = True
    # Users' text reaches the command as data only: in variables and on stdin, never in the command line.
    reason = harmless(Redactor(project).text(ended.line, ended.reason))
    message = f"continuity: {ended.line} {ended.status}" + (f": {reason}" if reason else "")
    facts = {"ID": ended.id, "LINE": ended.line, "STATUS": ended.status, "REASON": reason, "TREE": ended.tree}
    variables = {f"CONTINUITY_{name}": value for name, value in (facts | {"MESSAGE": message}).items()}
    try:
        subprocess.run(
            command,
            shell=isinstance(command, str),
            input=f"{message}\n".encode(errors="replace"),
            cwd=os.path.expanduser("~"),
            env=processes.clean_environment() | variables,
            timeout=_PATIENCE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        faults.record(project.store, "automation.notify", error.with_traceback(None))
