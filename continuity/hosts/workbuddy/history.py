"""WorkBuddy's transcripts: CodeBuddy's, in other folders."""

from __future__ import annotations

from continuity.hosts import workbuddy
from continuity.hosts.codebuddy import history
from continuity.structs import Json

Entry = history.Entry
reader = history.reader
call = history.call


def transcripts(tree: str) -> list[str]:
    found = []
    for folder in workbuddy.user_folders():
        found += history.transcripts_in(folder, tree)
    return found


def recognises(record: Json) -> bool:
    """Nothing in a file tells it from CodeBuddy's."""
    return False
