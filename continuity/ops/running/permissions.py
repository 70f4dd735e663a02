"""What a host's settings, and the calling session's arguments, let the first hop of a `run` or an `auto add` do."""

from __future__ import annotations

import os
import time

from continuity import hosts
from continuity.errors import Refused
from continuity.ops.automations import inheritance, launchers, launching
from continuity.ops.project import Project
from continuity.ops.running import hosting
from continuity.ops.sessions import caller
from continuity.rules.lease import LONGEST_CALL
from continuity.store.rows import Automation
from continuity.store.session import Session
from continuity.system import process_tree


def settle(project: Project, hop: Automation) -> None:
    """Refuses one that could do nothing."""
    try:
        _inherit(project, hop)
        launching.require_editing(project, hop)
        if launchers.of(hop).HEADLESS:
            hosting.require_trust(hop.host, launching.own_arguments(project, hop), hop.tree)
    except Refused as error:
        raise Refused(error.reason, f"No session starts on {hop.line}: {error.message}.") from None


def _inherit(project: Project, hop: Automation) -> None:
    try:
        inheritance.from_command(project, hop, _calling_session(project, hop.host))
    except Refused as error:
        raise Refused(error.reason, f"{error.message}; run this command in a shell of your own") from None


def _calling_session(project: Project, host: str) -> Session | None:
    """Only one of that host has arguments that mean something to the hop."""
    named = caller.session(project)
    if named and named.host == host:
        return named
    if not os.environ.get(hosts.load(host).TRAITS.shell_variable):
        return None
    for session in project.db.sessions.seen_since(time.time() - LONGEST_CALL):  # its host tells the shell no id
        if session.host == host and session.process and process_tree.descends_from(session.process):
            return session
    return None
