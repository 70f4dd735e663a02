"""A hop's patch, file by file, and fit to show."""

from __future__ import annotations

import re

from continuity.errors import Refused
from continuity.git.checkpoints.changes import CUT
from continuity.ops.automations import patches
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.reporting import showing
from continuity.rules import secrets
from continuity.store.rows import Automation
from continuity.structs import Struct

_HEADER = re.compile(rb"(?m)^diff --git (.*)\n")
_SIGN = re.compile(rb"(?m)^[-+ ]")
_KINDS = {"+": "added", "-": "removed", "@": "place"}


class FileDiff(Struct):
    path: str
    rows: list[tuple[str, str]]  # each one's kind, and its text
    added: int = 0
    removed: int = 0
    remark: str = ""


class Diff(Struct):
    files: list[FileDiff]
    size: int = 0  # bytes of patch
    remark: str = ""


def of(project: Project, redactor: Redactor, hop: Automation, most_bytes: int) -> Diff:
    try:
        patch = patches.patch(project, hop, most_bytes)
    except Refused:
        return Diff(files=[], remark="Its checkpoints are not kept, so there is no diff.")
    diff = Diff(files=[], size=len(patch))
    if patch.endswith(CUT):
        patch = patch.removesuffix(CUT)
        diff.remark = f"This diff is cut short; `continuity auto diff {hop.id}` prints it whole."
    pieces = _HEADER.split(patch)
    for header, section in zip(pieces[1::2], pieces[2::2], strict=True):
        diff.files.append(_file(redactor, hop.line, _path(header), section))
    return diff


def _path(header: bytes) -> str:
    """From `a/PATH b/PATH`. With renames off the two are alike; git quotes an odd one as C does."""
    name = header[len(header) // 2 + 1 :]
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.removeprefix(b"b/").decode(errors="replace")


def _file(redactor: Redactor, line: str, path: str, section: bytes) -> FileDiff:
    file = FileDiff(path=path, rows=[])
    head, start, rest = section.partition(b"\n@@")
    hunks = (start + rest).strip(b"\n")
    if secrets.looks_like_credentials(path, _SIGN.sub(b"", hunks)):
        file.remark = "not shown: it looks like credentials"
        return file
    file.remark = _nature(head)
    if not hunks:
        return file
    for row in showing.text(redactor, line, hunks.decode(errors="replace")).split("\n"):
        file.rows.append((_KINDS.get(row[:1], "same"), row.removesuffix("\r")))
    file.added = hunks.count(b"\n+")
    file.removed = hunks.count(b"\n-")
    return file


def _nature(head: bytes) -> str:
    words = {b"new file": "new", b"deleted file": "deleted", b"new mode": "mode changed", b"Binary files": "binary"}
    found = []
    for start, word in words.items():
        if any(row.startswith(start) for row in head.split(b"\n")):
            found.append(word)
    return ", ".join(found)
