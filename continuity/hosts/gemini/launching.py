"""Starting Gemini CLI, and learning how it ended."""

from __future__ import annotations

import json
from collections.abc import Mapping

from continuity.hosts import launching
from continuity.hosts.values import Event, Launch, Outcome
from continuity.shell.posix import spellings
from continuity.untrusted import flatten, text, within

_SESSION_VARIABLES = (
    "GEMINI_CLI",
    "GEMINI_CLI_IN_SHELL",
    "GEMINI_CLI_NO_RELAUNCH",
    "GEMINI_CWD",
    "GEMINI_PLANS_DIR",
    "GEMINI_PROJECT_DIR",
    "GEMINI_SESSION_ID",
)


def arguments(launch: Launch) -> list[str]:
    words = []
    if launch.headless:
        words += ["--output-format", "json"]
    return words + launching.model_and_mode(launch, "--approval-mode")


def session_variables(environ: Mapping[str, str]) -> tuple[str, ...]:
    # The host's shell blanks some git settings; anywhere else these are the user's own.
    if "GEMINI_CLI_IN_SHELL" in environ:
        return (*_SESSION_VARIABLES, "GIT_CONFIG_*")
    return _SESSION_VARIABLES


def outcome(output: str) -> Outcome:
    """The report is one indented object, after any warnings."""
    start = output.rfind("\n{\n") + 1
    try:
        report, _ = json.JSONDecoder().raw_decode(output[start:])
    except ValueError:
        error = launching.last_plain_line(output)
    else:
        error = text(within(report, "error").get("message")) or flatten(within(report).get("warnings"))
    return launching.failed(error, launching.says_limit(error))


def failure(event: Event) -> Outcome:
    """No hook tells of an error."""
    return Outcome()


def how_to_allow(command: str) -> str:
    """A rule allows whatever starts with it, so it is as long as can be."""
    if any(sign in command for sign in ("<", ">", "$(", "`")):
        return launching.use_a_script("redirection or substitution")
    starts = dict.fromkeys(map(_before_a_comma, spellings(command)))
    words = ["--approval-mode=auto_edit"]
    for start in starts or ["<check command>"]:
        words.append(f"--allowed-tools=run_shell_command({start})")
    listed = json.dumps(words, ensure_ascii=False)
    return f"set `hosts: {{gemini: {{args: {listed}}}}}` in your own config.yaml"


def _before_a_comma(command: str) -> str:
    """The host splits its option at commas."""
    start, comma, _ = command.partition(",")
    if not comma:
        return command
    return start.rsplit(" ", 1)[0]
