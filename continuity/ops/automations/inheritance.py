"""The terms that a chain takes over from the session that began it, or from its user's settings."""

from __future__ import annotations

import json
import os

from continuity import hosts
from continuity.errors import Refused
from continuity.hosts import terms
from continuity.hosts.options import Option
from continuity.hosts.terms import Reader
from continuity.hosts.values import Event
from continuity.ops.automations import launchers
from continuity.ops.automations.processes import ARGUMENTS_VARIABLE
from continuity.ops.install import layouts, settings
from continuity.ops.project import Project
from continuity.rules import secrets
from continuity.store.paths import is_within
from continuity.store.rows import Automation
from continuity.structs import Json
from continuity.system import command_line, starter
from continuity.system.command_line import Started
from continuity.text import some

NOT_STORED = "…"
_TERMINAL = ("TMUX", "TMUX_PANE")


def origin(project: Project, event: Event) -> Started:
    """How the session whose hook this is was started. From now on its terminal is ours too."""
    started = terms.load(event.host).origin(_host_process(project, event.host), event)
    for name in _TERMINAL:
        os.environ.pop(name, None)
        if name in started.environment:
            os.environ[name] = started.environment[name]
    return started


def _host_process(project: Project, host: str) -> Started:
    """Not some wrapper's, whose lack of arguments would pass for the host's."""
    process = None
    pid = starter.pid()
    if pid:
        process = command_line.of(pid)
    command = os.path.basename(project.host_settings(host)["command"])
    if process and (host in process.program.lower() or command in process.program):
        return process
    raise Refused("unknown_terms", "what this session was started with cannot be read")


def from_session(project: Project, successor: Automation, started: Started, event: Event) -> None:
    """Raises `Refused` if we could start only one that may be wider. It then has the arguments to show its user."""
    reader = terms.load(successor.host)
    options = reader.OPTIONS.read(started.words).options
    wanted = ["kept", "terminal"]
    if launchers.of(successor).HEADLESS:
        wanted = ["kept", "headless"]
    kept = [_absolute(option, started.folder) for option in options if option.rule.fate in wanted]
    successor.arguments = _storable(reader, kept)
    if successor.launcher == "manual":
        return
    lost = [option.rule.flag for option in options if option.rule.fate not in (*wanted, "terminal", "dropped")]
    if lost:
        named = secrets.mask(some(lost))
        raise Refused("unknown_terms", f"this session was started with {named}, which cannot be passed on")
    now = reader.observed(event, options, _settings(project, successor, options))
    successor.subfolder = _subfolder(started.folder, successor.tree)
    successor.mode = now.mode
    successor.model = now.model
    kept = [option for option in kept if not reader.is_observed(option) and option not in now.pins]
    kept += now.pins
    successor.arguments = _storable(reader, kept)
    words = [option.word for option in kept]
    if tuple(words) != successor.arguments:  # for the runner that we are about to start
        os.environ[ARGUMENTS_VARIABLE] = json.dumps(words)


def from_settings(project: Project, hop: Automation) -> None:
    """For a chain that a command begins. Of its user's settings it takes only the limits, which our mode would lift."""
    reader = terms.load(hop.host)
    own = reader.OPTIONS.read(project.host_settings(hop.host)["args"]).options
    configured = reader.configured(own, _settings(project, hop, own))
    hop.arguments = _storable(reader, list(configured.pins))
    if configured.mode not in (*reader.ASKING_MODES, *hosts.load(hop.host).TRAITS.edit_modes):
        hop.mode = configured.mode


def options_of(hop: Automation) -> list[Option]:
    """In full, to start it with."""
    reader = terms.load(hop.host)
    options = reader.OPTIONS.read(hop.arguments).options
    absent = [option.rule.flag for option in options if option.value == NOT_STORED]
    if absent:
        options = reader.OPTIONS.read(json.loads(os.environ.get(ARGUMENTS_VARIABLE, "[]"))).options
    if absent and _storable(reader, options) != tuple(hop.arguments):
        raise Refused("unknown_terms", f"its first runner is gone, and only that had the value of {some(absent)}")
    for option in options:
        for path in _paths(option):
            # A host may pass over a missing file of rules in silence, and a pipe has been read already.
            if not (os.path.isfile(path) or os.path.isdir(path)):
                raise Refused("unknown_terms", f"{path}, which {option.rule.flag} named, is gone")
    return options


def _settings(project: Project, hop: Automation, options: list[Option]) -> list[Json]:
    """Strongest first."""
    (host,) = layouts.named([hop.host])
    files = layouts.settings_files([host.for_tree(hop.tree), host.for_tree(project.store.root)])
    files += terms.load(hop.host).further_settings(options)
    files += layouts.settings_files([host.for_user()])
    return [settings.values(path, host) for path in files]


def _subfolder(folder: str, tree: str) -> str:
    """A session that began there has that folder's settings, and may write nowhere above it."""
    if folder == tree or not is_within(folder, tree):
        return ""
    return os.path.relpath(folder, tree)


def _storable(reader: Reader, options: list[Option]) -> tuple[str, ...]:
    words = []
    for option in options:
        if reader.may_hold_secret(option) or secrets.find(option.word):
            words.append(Option(rule=option.rule, value=NOT_STORED).word)
        else:
            words.append(option.word)
    return tuple(words)


def _paths(option: Option) -> list[str]:
    if not option.value or terms.is_inline(option):
        return []
    if option.rule.takes == "PATHS":
        return [path.strip() for path in option.value.split(",")]
    if option.rule.takes in ("PATH", "JSON"):
        return [option.value]
    return []


def _absolute(option: Option, folder: str) -> Option:
    """A successor may start in another folder."""
    paths = [os.path.join(folder, os.path.expanduser(path)) for path in _paths(option)]
    if not paths:
        return option
    return Option(rule=option.rule, value=",".join(paths))
