"""What a checkpoint knows beside its files."""

from __future__ import annotations

import json

from continuity.git.entries import folders_of

# A checkpoint is a git tree with these two entries.
FILES = "files/"
FACTS = "facts"


class Facts:
    def __init__(self, head: str, staged: list[str], unseen: list[str], too_large: dict[str, str]) -> None:
        self.head = head  # the commit that was checked out
        self.staged = set(staged)
        self.unseen = set(unseen)  # files and folders that were there, but ignored or unreadable
        self.too_large = too_large  # with each one's size and time

    def hides(self, path: str) -> bool:
        """Whether a path that the checkpoint lacks may have been in the tree all the same."""
        if path in self.too_large or path in self.unseen:
            return True
        return not self.unseen.isdisjoint(folders_of(path))

    def encode(self) -> bytes:
        fields = {
            "head": self.head,
            "staged": sorted(self.staged),
            "unseen": sorted(self.unseen),
            "too_large": self.too_large,
        }
        return json.dumps(fields, sort_keys=True).encode()

    @classmethod
    def decode(cls, data: bytes) -> Facts:
        return cls(**json.loads(data))
