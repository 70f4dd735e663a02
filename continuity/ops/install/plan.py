"""Changes to files, all worked out before any is made."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from continuity.errors import Refused
from continuity.ops.install import settings
from continuity.ops.install.editor import Editor
from continuity.ops.install.wiring import Place
from continuity.store import files, paths
from continuity.structs import Struct
from continuity.untrusted import mapping

_FORMAT = 1
_ITSELF = ""


class Change(Struct):
    path: str
    before: str | None  # None: there is no such file
    after: str | None
    what: list[str]

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"


class Plan:
    """Uninstalling removes whatever it leaves empty, so `hollows` remembers what was there, empty, before us.

    It holds no other part of a user's settings, which may have secrets in them.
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
        return self._file(path).after

    def write(self, path: str, text: str, what: str, *, empty: bool = False) -> None:
        """`empty`: nothing is left in the file, so it goes back to how we found it."""
        change, hollows = self._file(path), self._hollows_in(path)
        if text == change.after or (empty and change.after is None):
            return
        if change.after is not None and settings.is_blank(change.after):
            hollows[_ITSELF] = change.after
        change.after = hollows.pop(_ITSELF, None) if empty else text
        change.what += [what] * (what not in change.what)

    @contextmanager
    def editing(self, place: Place, what: str) -> Iterator[Editor]:
        text, hollows = self.read(place.path), self._hollows_in(place.path)
        editor = Editor(settings.parse(text, place.path, place.wiring), place, hollows)
        before = editor.document.text
        if not settings.our_hooks(editor.document.value, place.wiring) and not settings.has_our_status_line(
            editor.document.value, place.wiring
        ):
            hollows.clear()  # left from an install whose entries were deleted by hand
        was_there = "/" in hollows
        yield editor
        if settings.is_blank(text):
            hollows.pop("/", None)
        if editor.document.text != before:
            empty = editor.document.is_hollow(()) and not (was_there or editor.document.has_comments)
            self.write(place.path, editor.document.text, what, empty=empty)

    def check(self) -> None:
        for change in self.changes():
            real = os.path.realpath(change.path)
            folder = _nearest_existing(os.path.dirname(real))
            for path in [folder] if change.before is None else [real, folder]:
                if not os.path.isdir(folder) or not os.access(path, os.W_OK):
                    message = f"{change.path} cannot be written, because of {path}. Nothing was changed."
                    raise Refused("cannot_write", f"{message} Mend that and run the command again.")

    def apply(self) -> None:
        """All or nothing."""
        changes = self.changes()
        for change in changes:
            if settings.read(change.path) != change.before:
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
            text = settings.read(path)
            self._files[real] = Change(path=path, before=text, after=text, what=[])
        return self._files[real]

    def _hollows_in(self, path: str) -> dict[str, str]:
        return self._hollows.setdefault(os.path.realpath(path), {})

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
                self._hollows_in(folder)[_ITSELF] = ""
            files.write_bytes(real, text.encode())

    def _prune(self, start: str) -> None:
        with suppress(OSError):
            for folder in paths.ancestors(start):
                if os.listdir(folder) or self._hollows_in(folder).pop(_ITSELF, None) is not None:
                    return
                os.rmdir(folder)

    def _save_hollows(self) -> None:
        kept = {path: hollows for path, hollows in self._hollows.items() if hollows}
        if kept:
            files.write_text(_hollows_path(), json.dumps({"format": _FORMAT, "were_empty": kept}, indent=2) + "\n")
        elif os.path.exists(_hollows_path()):
            os.unlink(_hollows_path())


@contextmanager
def one_at_a_time(dry_run: bool) -> Iterator[None]:
    if dry_run:
        yield
        return
    os.makedirs(paths.user_config(), exist_ok=True)
    with files.locked(paths.user_config("install.lock")):
        yield


def _nearest_existing(path: str) -> str:
    return next(filter(os.path.lexists, paths.ancestors(path)))


def _hollows_path() -> str:
    return paths.user_config("install.json")


def _load_hollows() -> dict[str, dict[str, str]]:
    try:
        with open(_hollows_path(), "rb") as file:
            return mapping(mapping(json.load(file)).get("were_empty"))
    except (FileNotFoundError, ValueError):
        return {}
