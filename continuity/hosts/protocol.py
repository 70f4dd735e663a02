"""What a host's module provides. Only the type checker loads this file."""

from collections.abc import Mapping
from typing import Protocol

from continuity.hosts import claude, codebuddy, codex, gemini, workbuddy
from continuity.hosts.values import Event, Launch, Outcome, Reply, Traits, Usage
from continuity.structs import Json


class Host(Protocol):
    TRAITS: Traits
    EVENTS: dict[str, str]  # the host's name for each event that we hook, and its kind. `install` wires exactly these

    def read_event(self, payload: Json) -> Event | None:
        """The payload in our terms; None for an event that we have no use for."""

    def write_reply(self, event: Event, reply: Reply) -> Json:
        """The reply in the host's dialect; empty for silence."""

    def usage(self, record: Json) -> Usage | None:
        """What one transcript record says of the context's size."""

    def compacts_at(self, window: int | None, model: str) -> int | None:
        """The size at which the host compacts, if that can be known."""

    def interrupted_at(self, transcript: str) -> float:
        """When the user interrupted the latest turn, on a host that fires no hook for it; else 0."""

    def autonomy(self, event: Event) -> tuple[bool, str]:
        """Whether a person is at the session (True unless known otherwise), and its permission mode."""

    def arguments(self, launch: Launch) -> list[str]:
        """A fresh session's arguments. Headless, the prompt comes on stdin; otherwise it is appended."""

    def session_variables(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        """Glob patterns for the variables that a successor must not inherit."""

    def outcome(self, output: str) -> Outcome:
        """What the end of a headless run's output says went wrong."""

    def user_folder(self) -> str:
        """Where the host keeps its user's own settings."""

    def memory_files(self, root: str, tree: str) -> list[str]:
        """The files that the host reads into every session in `tree`, a working tree of the project at `root`."""

    def how_to_allow(self, command: str) -> str:
        """The setting that lets a headless session edit and run `command` (which may be empty)."""


_CONFORMING: tuple[Host, ...] = (claude, codex, gemini, codebuddy, workbuddy)
