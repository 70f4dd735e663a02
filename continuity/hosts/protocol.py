"""What a host provides. Hooks do not load this file; a test holds every host to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Protocol

from continuity.hosts.compacting import Situation
from continuity.hosts.progress import Progress
from continuity.hosts.values import Event, Launch, Outcome, Reply, StatusInput, Traits, Usage
from continuity.structs import Json


class Hooked(Protocol):
    """`hosts/<name>/__init__.py`: a session as its hooks see it."""

    TRAITS: Traits
    EVENTS: Mapping[str, str]  # the host's name for each event that we hook, and its kind. `install` wires these

    def read_event(self, payload: Json) -> Event | None:
        """The payload in our terms; None for an event that we have no use for."""

    def write_reply(self, event: Event, reply: Reply) -> Json:
        """The reply in the host's dialect; empty for silence."""

    def read_status(self, payload: Json) -> StatusInput | None:
        """What the host gives its status line's command; None if it has no status line."""

    def readings(self, path: str, floor: int = 0) -> Iterator[Usage]:
        """What a transcript says of the session's own context past the byte `floor`, newest first."""

    def first_reading(self, path: str) -> Usage | None: ...

    def interrupted_at(self, path: str) -> float:
        """When the user interrupted a transcript's latest turn, on a host that fires no hook for it; else 0."""

    def forked_from(self, event: Event) -> str | None:
        """The session that this one is a copy of; empty if none is named, and None if it is too early to say."""

    def autonomy(self, event: Event) -> tuple[bool, str]:
        """Whether a person is at the session (True unless known otherwise), and its permission mode."""

    def user_folder(self) -> str:
        """Where the host keeps its user's own settings."""

    def memory_files(self, root: str, tree: str) -> list[str]:
        """The files that the host reads into every session in `tree`, a working tree of the project at `root`."""


class Compacting(Protocol):
    """`hosts/<name>/compacting.py`: the host's own rule, under its own settings and this process's variables."""

    def compacts_at(self, situation: Situation) -> int:
        """The size at which the host compacts; its window, if it never does."""

    def live_files(self, situation: Situation) -> list[str]:
        """The settings whose change the host takes up while a session runs."""


class Launched(Protocol):
    """`hosts/<name>/launching.py`: starting a session, following it, and learning how it ended."""

    def arguments(self, launch: Launch) -> list[str]:
        """A fresh session's arguments. Headless, the prompt comes on stdin; otherwise it is appended."""

    def session_variables(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        """Glob patterns for the variables that a successor must not inherit."""

    def progress(self, record: Json, so_far: Progress) -> None:
        """Folds in one line of a headless run's output."""

    def transcript_progress(self, path: str, so_far: Progress) -> None:
        """Folds in the tokens that the transcript has gained, on a host whose output has them only at its end."""

    def outcome(self, output: str) -> Outcome:
        """What the end of a headless run's output says went wrong."""

    def failure(self, event: Event) -> Outcome:
        """What went wrong, by the event that cut a turn short."""

    def how_to_allow(self, command: str) -> str:
        """The setting that lets a headless session edit and run `command` (which may be empty)."""

    def sandbox(self, launch: Launch) -> list[str]:
        """The arguments that run the command after them in that session's sandbox; none if the host offers none."""


class Host(Hooked, Launched, Protocol):
    pass
