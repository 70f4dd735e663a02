"""What a successor takes over from a session of CodeBuddy Code."""

from __future__ import annotations

from continuity.hosts.claude import terms as claude
from continuity.hosts.options import Option, Table, value_of
from continuity.hosts.terms import Reader, Terms
from continuity.hosts.values import Event
from continuity.structs import Json


class CodeBuddy(Reader):
    # Not `--acp`, `--serve` or `--input-format`: the program that drives such a session sets its limits.
    OPTIONS = Table(
        {
            "kept": (
                *claude.KEPT,
                "--context-window NAME",
                "--header -H TEXT...",
                "--image-to-image-model NAME",
                "--mcp-config JSON",
                "--no-session-persistence",
                "--plugin-dir PATH...",
                "--prompt-vars-file PATH",
                "--subagent-permission-mode NAME",
                "--text-to-image-model NAME",
                "--tool-mode NAME",
                "--tools NAME",
            ),
            "terminal": ("--ide", "--multitask", "--swarm"),
            "dropped": (
                *claude.DROPPED,
                "--channels TEXT",
                "--permission-mode-before-plan NAME",
                "--resume-create-missing",
                "--tmux-classic",
                "--worktree-branch TEXT",
            ),
        }
    )

    def configured(self, options: list[Option], settings: list[Json]) -> Terms:
        return claude.configured(options, settings)

    def observed(self, event: Event, options: list[Option], settings: list[Json]) -> Terms:
        return Terms(mode=event.mode, model=event.model or value_of(options, "--model"))


TERMS = CodeBuddy()
