"""Changes to files, all worked out before any is made."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from continuity.errors import Refused
from continuity.ops.install import settings
from continuity.store import files, paths
from continuity.structs import Struct
from continuity.system import git_layout, may_write
from continuity.text import split_bom, without_bom
from continuity.untrusted import mapping

Action = Literal["create", "change", "remove"]

_FORMAT = 1
_ITSELF = ""


class Change(Struct):
    path: str
    before: str | None  # None: there is no such file
    after: str | None
    what: list[str]

    @property
    def action(self) -> Action:
        if self.before is None:
            return "create"
        if self.after is None:
            return "remove"
        return "change"

    def become(self, text: str | None, what: str) -> None:
        self.after = text
        if what not in self.what:
            self.what.append(what)


class Plan:
    """Uninstalling removes whatever it leaves empty, so `hollows` remembers what was there, empty, before us.

    It holds no other part of a user's settings, which may have secrets in them. A file's byte order mark stays in
    the file, and out of the texts that are read and written here.
    """

    def __init__(self) -> None:
        self._files: dict[str, Change] = {}
        self._hollows = _load_hollows()
        self.remarks: list[str] = []

    def remark(self, text: str) -> None:
        if text and text not in self.remarks:
            self.remarks.append(text)

    def changes(self) -> list[Change]:
        return [change for change in self._files.values() if change.after != change.before]

    def read(self, path: str) -> str | None:
        """What the file is to hold."""
        text = self._file(path).after
        return text and without_bom(text)

    def write(self, path: str, text: str, what: str) -> None:
        if text == self.read(path):
            return
        change = self._file(path)
        if change.after is not None:
            mark, content = split_bom(change.after)
            if settings.is_blank(content):
                self.hollows_in(path)[_ITSELF] = change.after
            else:
                text = mark + text
        change.become(text, what)

    def discard(self, path: str, what: str) -> None:
        """Nothing is left in the file, so it goes back to how we found it: blank, or not there."""
        if not settings.is_blank(self.read(path)):
            original = self.hollows_in(path).pop(_ITSELF, None)
            self._file(path).become(original, what)

    def hollows_in(self, path: str) -> dict[str, str]:
        return self._hollows.setdefault(os.path.realpath(path), {})

    def check(self) -> None:
        for change in self.changes():
            obstacle = _obstacle(change)
            if obstacle:
                raise Refused(
                    "cannot_write",
                    f"{change.path} cannot be written, because of {obstacle}. Nothing was changed. "
                    "Mend that and run the command again.",
                )

    def apply(self) -> None:
        """All or nothing."""
        changes = self.changes()
        for change in changes:
            if settings.read_exactly(change.path) != change.before:
                raise Refused("changed_meanwhile", f"{change.path} has just changed. Run the command again.")
        done: list[Change] = []
        try:
            for change in changes:
                self._put(change.path, change.after)
                done.append(change)
            self._save_hollows()
        except BaseException:
            for change in reversed(done):
                self._put(change.path, change.before)
            raise

    def _file(self, path: str) -> Change:
        real = os.path.realpath(path)
        if real not in self._files:
            text = settings.read_exactly(path)
            self._files[real] = Change(path=path, before=text, after=text, what=[])
        return self._files[real]

    def _put(self, path: str, text: str | None) -> None:
        real = os.path.realpath(path)  # links stay links
        if text is None:
            os.unlink(real)
            self._prune(os.path.dirname(real))
        elif os.path.exists(real) and os.stat(real).st_nlink > 1:
            with open(real, "wb") as file:  # a rename would part it from its other names
                file.write(text.encode())
        else:
            folder = _nearest_existing(os.path.dirname(real))
            if not os.listdir(folder):
                self.hollows_in(folder)[_ITSELF] = ""
            files.write_bytes(real, text.encode())

    def _prune(self, start: str) -> None:
        with suppress(OSError):
            for folder in git_layout.ancestors(start):
                if os.listdir(folder):
                    return
                if self.hollows_in(folder).pop(_ITSELF, None) is not None:
                    return
                os.rmdir(folder)

    def _save_hollows(self) -> None:
        path = _hollows_path()
        kept = {file: hollows for file, hollows in self._hollows.items() if hollows}
        if kept:
            record = {"format": _FORMAT, "were_empty": kept}
            files.write_text(path, json.dumps(record, indent=2) + "\n")
        elif os.path.exists(path):
            os.unlink(path)


@contextmanager
def one_at_a_time(dry_run: bool) -> Iterator[None]:
    if dry_run:
        yield
        return
    os.makedirs(paths.user_config(), exist_ok=True)
    with files.locked(paths.user_config("install.lock")):
        yield


def _obstacle(change: Change) -> str:
    """The file or folder that is in the way, if any."""
    real = os.path.realpath(change.path)
    if change.before is not None and not may_write(real):
        return real
    folder = _nearest_existing(os.path.dirname(real))
    if not os.path.isdir(folder) or not may_write(folder):
        return folder
    return ""


def _nearest_existing(path: str) -> str:
    return next(filter(os.path.lexists, git_layout.ancestors(path)))


def _hollows_path() -> str:
    return paths.user_config("install.json")


def _load_hollows() -> dict[str, dict[str, str]]:
    try:
        with open(_hollows_path(), "rb") as file:
            record = mapping(json.load(file))
    except (FileNotFoundError, ValueError):
        return {}
    return mapping(record.get("were_empty"))
