"""What `install` or `uninstall` did, or would do."""

from __future__ import annotations

import difflib
import re

from continuity.ops.install.plan import Change
from continuity.store import paths
from continuity.structs import Json, Struct

_DONE = {"create": "Created", "change": "Changed", "remove": "Removed"}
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
        changes = [{"path": each.path, "action": each.action, "what": each.what} for each in self.changes]
        return {"status": "planned" if self.dry_run else "done", **vars(self), "changes": changes}

    def as_text(self, cwd: str) -> str:
        rows = [self._row("create", paths.Store(self.root).dir, ["the store"], cwd)] if self.new_store else []
        for change in self.changes:
            rows.append(self._row(change.action, change.path, change.what, cwd))
            rows += _difference(change) if self.dry_run else []
        steps = [f"  {number}. {step}" for number, step in enumerate(self.next, 1)]
        ending = ["Nothing was written."] if self.dry_run else ["Next:", *steps] if steps else []
        return "\n\n".join("\n".join(part) for part in (rows or ["No file to change."], self.remarks, ending) if part)

    def _row(self, action: str, path: str, what: list[str], cwd: str) -> str:
        shown = path[len(cwd) :].lstrip("/\\") if paths.is_within(path, cwd) else path
        return f"{f'Would {action}' if self.dry_run else _DONE[action]} {shown}: {', '.join(what)}"


def _difference(change: Change) -> list[str]:
    """The user's own text may hold secrets, and may share a line with ours. No string that stays is shown."""
    texts = (change.before or "", change.after or "")
    before, after = ([row.rstrip(",") for row in text.splitlines()] for text in texts)
    rows = [row for row in list(difflib.unified_diff(before, after, n=0))[2:] if not row.startswith("@@")]
    removed, added = ({each for row in rows if row[0] == sign for each in _PIECE.findall(row[1:])} for sign in "-+")
    theirs = removed & added

    def masked(piece: re.Match[str]) -> str:
        return "…" if piece[0] in theirs and not piece[0].endswith(":") else piece[0]

    return [f"    {_PIECE.sub(masked, row)}" for row in rows]
