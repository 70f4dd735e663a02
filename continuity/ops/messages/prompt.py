"""The continuation prompt: it names a line and says how to work, and holds nothing of the task."""

from __future__ import annotations

import os
import sys

from continuity import hosts
from continuity.bundle import document
from continuity.bundle.values import Bundle
from continuity.errors import Refused
from continuity.ops.lines import in_force
from continuity.ops.messages import templates
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.rules import anchor, secrets
from continuity.store import lines, names
from continuity.structs import Json
from continuity.system import programs, real_path
from continuity.text import harmless, quote, size

_LONGEST_CHECK = 200


def choose(project: Project, given: str | None) -> str:
    """A line by its name or its bundle's path. With neither, only a sole open line will do."""
    if given is None:
        return _sole_open_line(project)
    known = in_force.listed(project)
    if given.endswith(".md") and os.path.isfile(given) and not names.same(known, given):
        return names.resolve(known, _line_of_file(project, given))
    return names.resolve(known, given, prefix=True)


def _sole_open_line(project: Project) -> str:
    candidates = [line.name for line in in_force.unfinished(project)]
    if not candidates:
        fix = 'Open one with `continuity handoff LINE --goal "..." --next "..."`.'
        raise Refused("no_line", f"No line is open. {fix}")
    if len(candidates) > 1:
        commands = "".join(f"\n  continuity gen-prompt {quote(name)}" for name in candidates)
        raise Refused("ambiguous_line", f"{len(candidates)} lines are open. Name the one to continue:{commands}")
    return candidates[0]


def _line_of_file(project: Project, path: str) -> str:
    store = project.store
    name = os.path.basename(path).removesuffix(".md")
    own = (store.bundle_path(name), store.draft_path(name), os.path.join(store.tree, lines.origin(name)))
    if real_path(path) not in map(real_path, own):
        command = f"continuity import {quote(path)} --line LINE"
        raise Refused("not_a_bundle", f"{path} is not a bundle of this store. Bring it in with `{command}`.")
    return name


def generate(project: Project, line: str, hooked: list[str], automation: str = "", checked: bool = False) -> str:
    """`hooked` are the hosts that may be given the prompt and have our hooks. `checked`: its runner runs the check."""
    store = project.store
    bundle = _open_bundle(project, line)
    check = secrets.mask(bundle.verify)
    path = project.shown(store.bundle_path(line))
    values: Json = {
        "line": line,
        "quoted_line": quote(line),
        "anchor": anchor.anchor(line),
        "bundle": path,
        "draft": "",
        "check": "",
        "folder": "",
        "has_check": bool(check),
        "checked": checked,
        "unattended": bool(automation),
        "status": lines.status(bundle),
        "command": _command_path(),
        "owner": "",
        "probes": project.config.prompt_probes,
        "budget": project.budget(bundle),
        "scheduled": any(hosts.load(name).TRAITS.scheduler_tool for name in hooked),
    }
    if size(check) <= _LONGEST_CHECK and check.isprintable() and not anchor.anchored_names(check):
        values["check"] = check
    if project.cwd != store.tree:
        values["folder"] = store.tree
    if not hooked:
        values["owner"] = f"agent-{os.urandom(3).hex()}"
    elif store.drafts:
        values["draft"] = project.shown(store.draft_path(line))
    prompt = templates.render(project, "prompt", **values)
    _check_template(prompt, line, path)
    if automation:
        prompt += f"\n{anchor.automation_mark(automation)}"
    return harmless(prompt)


def _open_bundle(project: Project, line: str) -> Bundle:
    text = in_force.text(project, line)
    sealed = in_force.as_sealed(project, line, text)
    if sealed:  # sealing has validated it, which takes a while for a long one
        bundle = sealed.bundle
    else:
        document.validate(text, lines.origin(line))
        bundle = document.parse(in_force.whole(project, line, text), lines.origin(line))
    if lines.status(bundle) == "done":
        raise Refused("line_done", f'{line} is done. Reopen it with `continuity handoff {quote(line)} --next "..."`.')
    Redactor(project).require_notes(line)
    return bundle


def _check_template(prompt: str, line: str, path: str) -> None:
    anchors = anchor.anchored_names(prompt)
    if path not in prompt or not anchors or not all(line in spellings for spellings in anchors):
        raise Refused(
            "bad_template",
            "The prompt's template in .continuity/templates/ must hold `{{ anchor }}` and {{ bundle }}, and no other "
            "line's anchor. Mend or remove it.",
        )


def _command_path() -> str:
    """Empty if the bare name will work. An agent's login shell does not have a virtual environment on its PATH."""
    own_folder = os.path.dirname(sys.executable)
    found = programs.find("continuity")
    in_environment = os.path.exists(os.path.join(os.path.dirname(own_folder), "pyvenv.cfg"))
    if found and not (in_environment and os.path.dirname(found) == own_folder):
        return ""
    script = programs.find("continuity", own_folder)
    if script:
        return quote(script)
    return f"{quote(sys.executable)} -P -m continuity"
