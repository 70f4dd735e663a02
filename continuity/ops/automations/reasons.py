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

_TROUBLES = {
    "limit": "it hit a usage limit",
    "overload": "its host was overloaded",
    "billing": "a billing error ended the chain",
    "login": "its host is not logged in",
    "spent": "it used up its share of --max-cost",
}
_CHECKS = {
    "passed": "the check passed",
    "broken": "the check fails now",
    "failing": "the check fails, as it did before",
    "unchecked": "unchecked",
}


def explain(project: Project, hop: Automation, found: Verdict, outcome: Outcome) -> str:
    parts = [found.reason]
    if found.status == "finished":
        parts = _finished(project, hop, found.reason)
        if hop.asked and outcome.denied:
            parts.append(_denial(project, hop, outcome))
    elif found.status == "failed":
        parts = [hop.cause or _TROUBLES.get(outcome.trouble, found.reason), *_signs(project, hop, outcome)]
    return secrets.mask("; ".join(filter(None, [*parts, hop.remark])))


def _finished(project: Project, hop: Automation, reason: str) -> list[str]:
    line = in_force.load(project, hop.line)
    check = ""
    if hop.check and line.bundle and line.bundle.verify:
        check = _CHECKS[hop.check]
    if line.status == "done":
        return ["it closed the line", check]
    if hop.asked:  # what its user is to do is said where it will not be out of date
        return [reason, check]
    return [reason, check, brakes.against_line(line)]


def _signs(project: Project, hop: Automation, outcome: Outcome) -> list[str]:
    session = project.db.sessions.get(hop.session)
    signs = []
    if outcome.error:
        signs.append(f"the host said: {outcome.error}")
    elif session and session.last_message:
        signs.append(f"its last words: {session.last_message.strip()}")
    if outcome.trouble:
        return signs
    if session is None:
        signs.append("no hook of ours ran in it (`continuity doctor` says why)")
    elif outcome.denied:
        signs.append(_denial(project, hop, outcome))
    elif not (hop.cause or session.edits_allowed or hosts.load(hop.host).TRAITS.reports_denials):
        signs.append(f"it edited nothing, and may have been denied its tools: {how_to_allow(project, hop)}")
    return signs


def _denial(project: Project, hop: Automation, outcome: Outcome) -> str:
    return f"it was denied {some(outcome.denied)}: {how_to_allow(project, hop, outcome.denied)}"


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
