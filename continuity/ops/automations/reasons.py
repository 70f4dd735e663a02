"""Why a hop ended as it did, in words for its user."""

from __future__ import annotations

from continuity import hosts
from continuity.hosts.values import Outcome
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.rules import brakes, secrets
from continuity.rules.verdict import Verdict
from continuity.store.rows import Automation
from continuity.text import some


def explain(project: Project, hop: Automation, found: Verdict, outcome: Outcome) -> str:
    if found.status == "finished":
        return _finished(project, hop, found.reason)
    if found.status == "failed":
        return secrets.mask("; ".join([hop.cause or found.reason, *_signs_of_failure(project, hop, outcome)]))
    return found.reason


def _finished(project: Project, hop: Automation, reason: str) -> str:
    line = in_force.load(project, hop.line)
    if line.status == "done":
        return "it closed the line"
    return "; ".join(filter(None, [reason, brakes.against_line(line)]))


def _signs_of_failure(project: Project, hop: Automation, outcome: Outcome) -> list[str]:
    session = project.db.sessions.get(hop.session)
    signs = []
    if outcome.error:
        signs.append(f"the host said: {outcome.error}")
    elif session and session.last_message:
        signs.append(f"its last words: {session.last_message.strip()}")
    explained = outcome.limited or hop.cause or hosts.load(hop.host).TRAITS.reports_denials
    if session is None:
        signs.append("no hook of ours ran in it (`continuity doctor` says why)")
    elif outcome.denied:
        signs.append(f"it was denied {some(outcome.denied)}: {how_to_allow(project, hop, outcome.denied)}")
    elif not (explained or session.edits_allowed):
        signs.append(f"it edited nothing, and may have been denied its tools: {how_to_allow(project, hop)}")
    return signs


def how_to_allow(project: Project, hop: Automation, denied: tuple[str, ...] = ()) -> str:
    """The setting for the line's check, or else for the first command that the hop was denied."""
    bundle = in_force.load(project, hop.line).bundle
    wanted = ""
    if bundle:
        wanted = bundle.verify
    commands = [name for name in denied if not _is_tool_name(name)]
    if commands and wanted not in commands:
        wanted = commands[0]
    return hosts.load(hop.host).how_to_allow(wanted)


def _is_tool_name(name: str) -> bool:
    return name.isidentifier() and name[0].isupper()
