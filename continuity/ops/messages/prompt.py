"""The continuation prompt: it names a line and says how to work, and holds nothing of the task."""

from __future__ import annotations

import os
import shutil
import sys

from continuity import hosts
from continuity.bundle import document
from continuity.errors import Refused
from continuity.ops.messages import templates
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.sealing import carry_over
from continuity.rules import anchor
from continuity.store import lines, names
from continuity.text import harmless, quote, size

_LONGEST_CHECK = 200


def choose(project: Project, given: str | None) -> str:
    """A line by its name or its bundle's path. With neither, only a sole open line will do."""
    store = project.store
    if given is None:
        candidates = [line.name for line in lines.unfinished(store)]
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            raise Refused(
                "no_line", 'No line is open. Open one with `continuity handoff LINE --goal "..." --next "..."`.'
            )
        commands = "".join(f"\n  continuity gen-prompt {quote(name)}" for name in candidates)
        raise Refused("ambiguous_line", f"{len(candidates)} lines are open. Name the one to continue:{commands}")
    if given.endswith(".md") and os.path.isfile(given) and not names.same(names.listed(store), given):
        name = os.path.basename(given)[:-3]
        own = (store.bundle_path(name), store.draft_path(name), os.path.join(store.tree, lines.origin(name)))
        if os.path.realpath(given) not in map(os.path.realpath, own):
            command = f"continuity import {quote(given)} --line LINE"
            raise Refused("not_a_bundle", f"{given} is not a bundle of this store. Bring it in with `{command}`.")
        return names.resolve(store, name)
    return names.resolve(store, given, prefix=True)


def generate(project: Project, line: str, hooked: list[str], automation: str = "") -> str:
    """`hooked` are the hosts that may be given the prompt and have our hooks."""
    store, quoted = project.store, quote(line)
    text = lines.read(store, line)
    document.validate(text, lines.origin(line))
    bundle = document.parse(carry_over.whole(project, line, text), lines.origin(line))
    if lines.status(bundle) == "done":
        raise Refused("line_done", f'{line} is done. Reopen it with `continuity handoff {quoted} --next "..."`.')
    redactor = Redactor(project)
    redactor.require_notes(line)
    check, path = redactor.text("", bundle.verify), project.shown(store.bundle_path(line))
    fits = size(check) <= _LONGEST_CHECK and check.isprintable() and not anchor.anchored_names(check)
    prompt = templates.render(
        project,
        "prompt",
        line=line,
        quoted_line=quoted,
        anchor=anchor.anchor(line),
        bundle=path,
        draft=project.shown(store.draft_path(line)) if hooked and store.drafts else "",
        check=check if fits else "",
        folder="" if project.cwd == store.tree else store.tree,
        has_check=bool(check),
        command=_command_path(),
        owner="" if hooked else f"agent-{os.urandom(3).hex()}",
        probes=project.config.prompt_probes,
        budget=project.budget(bundle),
        scheduled=any(hosts.load(name).TRAITS.scheduler_tool for name in hooked),
    )
    anchors = anchor.anchored_names(prompt)
    if path not in prompt or not anchors or not all(line in spellings for spellings in anchors):
        raise Refused(
            "bad_template",
            "The prompt's template in .continuity/templates/ must hold `{{ anchor }}` and {{ bundle }}, and no other "
            "line's anchor. Mend or remove it.",
        )
    return harmless(f"{prompt}\n{anchor.automation_mark(automation)}" if automation else prompt)


def _command_path() -> str:
    """Empty if the bare name will work. An agent's login shell does not have a virtual environment on its PATH."""
    own_folder, found = os.path.dirname(sys.executable), shutil.which("continuity")
    in_environment = os.path.exists(os.path.join(os.path.dirname(own_folder), "pyvenv.cfg"))
    if found and not (in_environment and os.path.dirname(found) == own_folder):
        return ""
    script = shutil.which("continuity", path=own_folder)
    return quote(script) if script else f"{quote(sys.executable)} -P -m continuity"
