"""A tool call of a program that is no host, but runs a host's hooks. It gets no session, and only heeds the lock."""

from __future__ import annotations

import os

from continuity.hook import write_targets
from continuity.hook.invocation import Invocation
from continuity.ops.lock import leases


def before_tool(hook: Invocation) -> None:
    project = hook.project
    if not project.config.lock_enforce:
        return
    started_by = os.environ.get(hook.host.TRAITS.session_variable, "")  # a session may run it from its shell
    for tree in write_targets.of(project, hook.event.calls[0]).trees:
        holder = leases.rival(project, tree, "", leases.writers(started_by))
        if holder:
            hook.refusal = hook.phrase("lock_busy", holder=leases.describe(holder))
            return
