"""Gemini CLI trusts folders, by rules of which the nearest decides."""

from __future__ import annotations

import os

from continuity.hosts.setup import Installation, Setup, path_key
from continuity.structs import Json
from continuity.system import git_layout


class _Gemini(Setup):
    TRUST_FILE = "trustedFolders.json"

    def distrust(self, records: Json, installation: Installation) -> list[str]:
        """With no rule the host asks, or an editor or a variable vouches for the folder."""
        if installation.for_user:
            return []
        if _nearest_rule(records, installation.store.tree) == "DO_NOT_TRUST":
            return ["this folder is not trusted"]
        return []


SETUP = _Gemini()


def _nearest_rule(records: Json, tree: str) -> object:
    rules = {}
    for folder, rule in records.items():
        if rule == "TRUST_PARENT":
            folder = os.path.dirname(folder)
        rules[path_key(folder)] = rule
    for folder in git_layout.ancestors(tree):
        rule = rules.get(path_key(folder))
        if rule:
            return rule
    return None
