"""Telling Claude Code's version without starting it: our hooks do harm to an old one."""

from __future__ import annotations

import json
import os
import re

from continuity.hosts.claude import TRAITS
from continuity.hosts.setup import Setup
from continuity.structs import Json
from continuity.system import git_layout
from continuity.untrusted import mapping, text

_OLDEST = "2.1.101"
_PACKAGE = "@anthropic-ai/claude-code"


class _Claude(Setup):
    def too_old(self, program: str) -> str:
        version = _version(program)
        if not version or _numbers(version) >= _numbers(_OLDEST):
            return ""
        return (
            f"{TRAITS.title} {version} ignores a whole settings file, your own hooks included, "
            f"over one event that it does not know. Update it to {_OLDEST} or later."
        )


SETUP = _Claude()


def _version(program: str) -> str:
    """From the npm package that holds the program or lies beside it, or from a file or folder named by version."""
    chain = git_layout.ancestors(os.path.realpath(program))
    beside = os.path.join(chain[1], "node_modules", _PACKAGE)
    for folder in (*chain[1:3], beside):
        manifest = _manifest(folder)
        if manifest.get("name") == _PACKAGE:
            return text(manifest.get("version"))
    for path in chain[:2]:
        name = os.path.basename(path)
        if re.fullmatch(r"\d+\.\d+\.\d+", name):
            return name
    return ""


def _manifest(folder: str) -> Json:
    try:
        with open(os.path.join(folder, "package.json"), "rb") as file:
            return mapping(json.load(file))
    except (OSError, ValueError):
        return {}


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
