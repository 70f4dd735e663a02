"""What a successor takes over from a session of Gemini CLI."""

from __future__ import annotations

import os

from continuity.hosts.options import Option, Table, has, value_of
from continuity.hosts.terms import Reader, Terms, setting
from continuity.hosts.values import Event
from continuity.structs import Json


class _Gemini(Reader):
    # Not `--acp`: the editor that drives such a session sets its limits.
    OPTIONS = Table(
        {
            "kept": (
                "--admin-policy PATHS+",
                "--allowed-mcp-server-names NAME+",
                "--allowed-tools NAME+",
                "--extensions -e NAME+",
                "--include-directories PATHS+",
                "--policy PATHS+",
                "--sandbox -s",
                "--skip-trust",
            ),
            "terminal": ("--accept-raw-output-risk", "--raw-output", "--screen-reader"),
            "dropped": (
                "--approval-mode NAME",
                "--debug -d",
                "--model -m NAME",
                "--output-format -o NAME",
                "--prompt -p TEXT",
                "--prompt-interactive -i TEXT",
                "--resume -r [TEXT]",
                "--session-file TEXT",
                "--session-id NAME",
                "--worktree -w [TEXT]",
                "--yolo -y [TEXT]",
            ),
        }
    )

    def configured(self, options: list[Option], settings: list[Json]) -> Terms:
        if has(options, "--yolo") and value_of(options, "--yolo") != "false":
            return Terms(mode="yolo")
        mode = value_of(options, "--approval-mode")
        return Terms(mode=mode or setting(settings, "general", "defaultApprovalMode"))

    def observed(self, event: Event, options: list[Option], settings: list[Json]) -> Terms:
        """Nothing tells of a mode that is changed in a terminal, so there we count on none that edits unasked."""
        terms = self.configured(options, settings)
        if terms.mode not in self.READING_MODES and not has(options, "--prompt"):
            terms.mode = "default"
        terms.model = value_of(options, "--model")
        choice = terms.model or os.environ.get("GEMINI_MODEL") or setting(settings, "model", "name") or "auto"
        if event.model and not choice.startswith("auto"):  # its user may have switched since
            terms.model = event.model
        return terms


TERMS = _Gemini()
