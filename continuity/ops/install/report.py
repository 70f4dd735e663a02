"""What `install` or `uninstall` did, or would do."""

from __future__ import annotations

import difflib
import re

from continuity.ops.install.plan import Action, Change
from continuity.store import paths
from continuity.structs import Json, Struct

_DONE: dict[Action, str] = {"create": "Created", "change": "Changed", "remove": "Removed"}
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*":?|//.*|/\*.*?(?:\*/|$)')  # a key, a string or a comment


class Report(Struct):
    root: str
    hosts: list[str]
    dry_run: bool
    changes: list[Change]
    remarks: list[str]
    next: list[str]
    new_store: bool = False

    def as_json(self) -> Json:
        status = "done"
        if self.dry_run:
            status = "planned"
        changes = []
        for change in self.changes:
            changes.append({"path": change.path, "action": change.action, "what": change.what})
        return {"status": status, **vars(self), "changes": changes}

    def as_text(self, cwd: str) -> str:
        paragraphs = [self._files(cwd), self.remarks, self._ending()]
        return "\n\n".join("\n".join(rows) for rows in paragraphs if rows)

    def _files(self, cwd: str) -> list[str]:
        rows = []
        if self.new_store:
            store = paths.Store(self.root)
            rows.append(self._row("create", store.dir, ["the store"], cwd))
        for change in self.changes:
            rows.append(self._row(change.action, change.path, change.what, cwd))
            if self.dry_run:
                rows += _difference(change)
        return rows or ["No file to change."]

    def _row(self, action: Action, path: str, what: list[str], cwd: str) -> str:
        if paths.is_within(path, cwd):
            path = path[len(cwd) :].lstrip("/\\")
        verb = _DONE[action]
        if self.dry_run:
            verb = f"Would {action}"
        return f"{verb} {path}: {', '.join(what)}"

    def _ending(self) -> list[str]:
        if self.dry_run:
            return ["Nothing was written."]
        if not self.next:
            return []
        steps = [f"  {number}. {step}" for number, step in enumerate(self.next, 1)]
        return ["Next:", *steps]


def _difference(change: Change) -> list[str]:
    """The user's own text may hold secrets, and may share a line with ours. No string that stays is shown."""
    difference = difflib.unified_diff(_rows(change.before), _rows(change.after), n=0)
    body = list(difference)[2:]
    rows = [row for row in body if not row.startswith("@@")]
    theirs = _pieces(rows, "-") & _pieces(rows, "+")

    def masked(piece: re.Match[str]) -> str:
        is_key = piece[0].endswith(":")
        if piece[0] in theirs and not is_key:
            return "…"
        return piece[0]

    return [f"    {_PIECE.sub(masked, row)}" for row in rows]


def _rows(text: str | None) -> list[str]:
    """A row that only gains or loses its comma has not changed."""
    if text is None:
        return []
    return [row.rstrip(",") for row in text.splitlines()]


def _pieces(rows: list[str], sign: str) -> set[str]:
    pieces: set[str] = set()
    for row in rows:
        if row.startswith(sign):
            pieces.update(_PIECE.findall(row[1:]))
    return pieces
