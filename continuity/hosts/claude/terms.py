"""What a successor takes over from a session of Claude Code."""

from __future__ import annotations

import json
import os

from continuity.errors import Refused
from continuity.hosts.options import Option, Table, has, value_of
from continuity.hosts.terms import Reader, Terms, setting
from continuity.hosts.values import Event
from continuity.structs import Json
from continuity.system.command_line import Started
from continuity.untrusted import mapping

# These are CodeBuddy's too.
KEPT = (
    "--add-dir PATH...",
    "--agent NAME",
    "--agents JSON",
    "--allowedTools --allowed-tools NAME...",
    "--append-system-prompt TEXT",
    "--autocompact NAME",
    "--brief",
    "--disallowedTools --disallowed-tools NAME...",
    "--effort NAME",
    "--fallback-model NAME",
    "--max-turns NAME",
    "--setting-sources NAME",
    "--settings JSON",
    "--strict-mcp-config",
    "--system-prompt TEXT",
    "--system-prompt-file PATH",
)
DROPPED = (
    "--background --bg",
    "--continue -c",
    "--dangerously-skip-permissions -y",
    "--debug -d [TEXT]",
    "--fork-session",
    "--include-partial-messages",
    "--json-schema TEXT",
    "--model NAME",
    "--name -n TEXT",
    "--output-format NAME",
    "--permission-mode NAME",
    "--print -p",
    "--remote-control [TEXT]",
    "--resume -r [TEXT]",
    "--session-id NAME",
    "--tmux",
    "--verbose",
    "--worktree -w [TEXT]",
)


def configured(options: list[Option], settings: list[Json]) -> Terms:
    if has(options, "--dangerously-skip-permissions"):
        return Terms(mode="bypassPermissions")
    mode = value_of(options, "--permission-mode")
    return Terms(mode=mode or setting(settings, "permissions", "defaultMode"))


class _Claude(Reader):
    # Not `--input-format`: the program that drives such a session may limit it in ways that we cannot see.
    OPTIONS = Table(
        {
            "kept": (
                *KEPT,
                "--allow-dangerously-skip-permissions",
                "--append-system-prompt-file PATH",
                "--betas NAME...",
                "--chrome",
                "--disable-slash-commands",
                "--exclude-dynamic-system-prompt-sections",
                "--mcp-config JSON...",
                "--no-chrome",
                "--plugin-dir PATH+",
                "--plugin-url TEXT+",
                "--restricted",
                "--system-prompt-snapshot NAME",
                "--tools NAME...",
            ),
            "terminal": ("--ax-screen-reader", "--ide"),
            "headless": (
                "--max-budget-usd NAME",
                "--no-session-persistence",
                "--permission-prompt-tool NAME",
                "--permission-prompts NAME",
            ),
            "dropped": (
                *DROPPED,
                "--allow-account-switch",
                "--debug-file TEXT",
                "--file TEXT...",
                "--forward-subagent-text",
                "--from-pr [TEXT]",
                "--include-hook-events",
                "--prompt-suggestions [TEXT]",
                "--remote-control-session-name-prefix TEXT",
                "--teleport [TEXT]",
            ),
        }
    )

    def origin(self, process: Started, event: Event) -> Started:
        """A background session is handed to a process that was started beforehand. Its job has the arguments."""
        if "--bg-spare" not in process.words:
            return process
        words = _job().get("respawnFlags")
        if not isinstance(words, list):
            raise Refused("unknown_terms", "the arguments of this background session cannot be read")
        process.words = list(map(str, words))
        return process

    def configured(self, options: list[Option], settings: list[Json]) -> Terms:
        return configured(options, settings)

    def observed(self, event: Event, options: list[Option], settings: list[Json]) -> Terms:
        given = value_of(options, "--model")
        choice = given or os.environ.get("ANTHROPIC_MODEL") or setting(settings, "model")
        if _yields(choice, event):
            return Terms(mode=event.mode, model=given)
        return Terms(mode=event.mode, model=event.model)


TERMS = _Claude()


def _job() -> Json:
    try:
        with open(os.path.join(os.environ["CLAUDE_JOB_DIR"], "state.json"), "rb") as file:
            return mapping(json.load(file))
    except (KeyError, OSError, ValueError):
        return {}


def _yields(choice: str, event: Event) -> bool:
    """Whether that choice accounts for the model in use. If it does not, the user has switched since."""
    family = choice.removesuffix("[1m]")
    if family == "opusplan":
        return event.mode == "plan" or "sonnet" in event.model
    return not event.model or (bool(family) and family in event.model)
