"""The terms that a chain takes over from the session that began it, or from its user's settings."""

from __future__ import annotations

import json
import os

from continuity import hosts
from continuity.errors import Refused
from continuity.hosts import terms
from continuity.hosts.options import Option, value_of
from continuity.hosts.terms import Reader, Terms
from continuity.hosts.values import Event
from continuity.ops.automations import launchers
from continuity.ops.automations.processes import ARGUMENTS_VARIABLE
from continuity.ops.install import layouts, settings
from continuity.ops.project import Project
from continuity.rules import secrets
from continuity.store.paths import is_within
from continuity.store.rows import Automation
from continuity.store.session import Session
from continuity.structs import Json
from continuity.system import command_line, starter
from continuity.system.command_line import Started
from continuity.text import some
from continuity.untrusted import mapping

NOT_STORED = "…"
_TERMINAL = ("TMUX", "TMUX_PANE")


def origin(project: Project, event: Event) -> Started:
    """How the session whose hook this is was started. From now on its terminal is ours too."""
    started = terms.load(event.host).origin(_host_process(project, event.host, starter.pid()), event)
    for name in _TERMINAL:
        os.environ.pop(name, None)
        if name in started.environment:
            os.environ[name] = started.environment[name]
    return started


def _host_process(project: Project, host: str, pid: int | None) -> Started:
    """Not some wrapper's, whose lack of arguments would pass for the host's."""
    process = None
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
    kept = _kept(successor, options, started.folder)
    successor.arguments = _storable(reader, kept)
    if successor.launcher == "manual":
        return
    _require_nothing_lost(successor, options)
    now = reader.observed(event, options, _settings(project, successor, options))
    successor.subfolder = _subfolder(started.folder, successor.tree)
    successor.mode = now.mode
    successor.model = now.model
    _hand_to_runner(successor, _pinned(reader, kept, now))


def follow(project: Project, hop: Automation, event: Event) -> None:
    """What its user has changed in a hop's window holds for the rest of its chain. The caller stores the hop."""
    reader = terms.load(hop.host)
    kept = stored_options(hop)
    options = [*kept, reader.OPTIONS.option("--model", hop.model)]
    now = reader.observed(event, options, _settings(project, hop, options))
    hop.mode = now.mode
    hop.model = now.model
    hop.arguments = _storable(reader, _pinned(reader, kept, now))


def from_command(project: Project, hop: Automation, caller: Session | None) -> None:
    """For a chain that a command begins, perhaps in a session's shell. Of modes it takes only those that limit."""
    reader = terms.load(hop.host)
    options = []
    kept = []
    if caller:
        event = Event(host=caller.host, kind="before", name="", session=caller.id, cwd=os.getcwd())
        started = reader.origin(_host_process(project, caller.host, caller.pid), event)
        options = reader.OPTIONS.read(started.words).options
        _require_nothing_lost(hop, options)
        kept = _kept(hop, options, started.folder)
        hop.model = value_of(options, "--model")
        if caller.tree == hop.tree:
            hop.subfolder = _subfolder(started.folder, hop.tree)
    options += reader.OPTIONS.read(project.host_settings(hop.host)["args"]).options
    configured = reader.configured(options, _settings(project, hop, options))
    _hand_to_runner(hop, _pinned(reader, kept, configured))
    if configured.mode not in (*reader.ASKING_MODES, *hosts.load(hop.host).TRAITS.edit_modes):
        hop.mode = configured.mode


def _wanted(hop: Automation) -> tuple[str, ...]:
    if launchers.of(hop).HEADLESS:
        return ("kept", "headless")
    return ("kept", "terminal")


def _kept(hop: Automation, options: list[Option], folder: str) -> list[Option]:
    return [_absolute(option, folder) for option in options if option.rule.fate in _wanted(hop)]


def _require_nothing_lost(hop: Automation, options: list[Option]) -> None:
    harmless = (*_wanted(hop), "terminal", "dropped")
    lost = [option.rule.flag for option in options if option.rule.fate not in harmless]
    if lost:
        named = secrets.mask(some(lost))
        raise Refused("unknown_terms", f"this session was started with {named}, which cannot be passed on")


def _pinned(reader: Reader, kept: list[Option], now: Terms) -> list[Option]:
    """The pins come last, where they decide."""
    rest = [option for option in kept if not reader.is_observed(option) and option not in now.pins]
    return [*rest, *now.pins]


def _hand_to_runner(hop: Automation, options: list[Option]) -> None:
    """What may not be stored goes in the environment, under its line: a runner may start another line's."""
    reader = terms.load(hop.host)
    hop.arguments = _storable(reader, options)
    withheld = [option.word for option in options if _is_withheld(reader, option)]
    if withheld:
        os.environ[ARGUMENTS_VARIABLE] = json.dumps(_in_memory() | {hop.line: withheld})


def _in_memory() -> Json:
    return mapping(json.loads(os.environ.get(ARGUMENTS_VARIABLE, "{}")))


def stored_options(hop: Automation) -> list[Option]:
    return terms.load(hop.host).OPTIONS.read(hop.arguments).options


def options_of(hop: Automation) -> list[Option]:
    """In full, to start it with."""
    options = stored_options(hop)
    absent = [option for option in options if option.value == NOT_STORED]
    flags = [option.rule.flag for option in absent]
    withheld = terms.load(hop.host).OPTIONS.read(_in_memory().get(hop.line, [])).options
    if absent and flags != [option.rule.flag for option in withheld]:
        raise Refused("unknown_terms", f"its first runner is gone, and only that had the value of {some(flags)}")
    for option, whole in zip(absent, withheld, strict=False):
        option.value = whole.value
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
        if _is_withheld(reader, option):
            words.append(Option(rule=option.rule, value=NOT_STORED).word)
        else:
            words.append(option.word)
    return tuple(words)


def _is_withheld(reader: Reader, option: Option) -> bool:
    return reader.may_hold_secret(option) or bool(secrets.find(option.word))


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
