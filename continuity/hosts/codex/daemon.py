"""Terminal sessions of Codex share one daemon, whose environment is that of the first. Their hooks run under it."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.hosts import codex
from continuity.hosts.codex.options import OPTIONS
from continuity.hosts.options import has, value_of
from continuity.hosts.setup import path_key
from continuity.system import command_line
from continuity.system.command_line import Started

_WITHOUT_IT = ("--config", "--no-daemon", "--profile")
_NO_TERMINALS = ("app-server", "e", "exec", "exec-server", "mcp-server", "review", "sandbox")
_HOMES = ("HOME", "CODEX_HOME")


def is_shared(process: Started) -> bool:
    return "--managed-daemon" in process.words


def terminal(daemon: Started, folder: str) -> Started:
    """Nothing says which terminal in a folder has which session, so this is what they all have in common.

    That loses no limit: the transcript has a terminal's sandbox and model, and the daemon has its features.
    """
    clients = []
    for process in command_line.all_named(codex.TRAITS.command):
        if _is_client(process, daemon, folder):
            clients.append(process)
    if not clients:
        raise Refused("unknown_terms", "this session runs in the shared daemon, and its terminal cannot be found")
    words = _words(clients[0])
    variables = clients[0].environment.items()
    for client in clients[1:]:
        words = [word for word in words if word in _words(client)]
        variables = dict(variables & client.environment.items()).items()
    for client in clients:  # any of them may be this session's, and limit it
        options = OPTIONS.read(client.words).options
        words += [option.word for option in options if option.rule.fate == "unknown" and option.word not in words]
    return Started(
        program=daemon.program,
        words=[*daemon.words, *words],
        folder=folder,
        environment=dict(variables),
    )


def _is_client(process: Started, daemon: Started, folder: str) -> bool:
    if any(process.environment.get(name) != daemon.environment.get(name) for name in _HOMES):
        return False
    line = OPTIONS.read(process.words)
    if line.operands and line.operands[0] in _NO_TERMINALS:
        return False
    if any(has(line.options, flag) for flag in _WITHOUT_IT):
        return False
    its_folder = os.path.join(process.folder, value_of(line.options, "--cd"))
    return path_key(its_folder) == path_key(folder)


def _words(process: Started) -> list[str]:
    return [option.word for option in OPTIONS.read(process.words).options]
