"""The options of Codex CLI, and which of them a successor keeps."""

from __future__ import annotations

from continuity.hosts.options import Option, Table

PERMISSIONS = "default_permissions"  # the setting that names a permission profile

# The sandbox, approvals and model are dropped, since the transcript has them as they are now.
OPTIONS = Table(
    {
        "kept": (
            "--add-dir PATH+",
            "--config -c SETTING+",
            "--dangerously-bypass-hook-trust",
            "--disable NAME+",
            "--enable NAME+",
            "--local-provider NAME",
            "--oss",
            "--profile -p NAME",
            "--strict-config",
        ),
        "terminal": ("--no-alt-screen", "--search"),
        "headless": ("--ignore-rules", "--ignore-user-config"),
        "dropped": (
            "--all",
            "--analytics-default-enabled",
            "--approve-for-me",
            "--ask-for-approval -a NAME",
            "--cd -C PATH",
            "--color NAME",
            "--dangerously-bypass-approvals-and-sandbox --yolo",
            "--image -i PATH...",
            "--include-non-interactive",
            "--json --experimental-json",
            "--last",
            "--listen TEXT",
            "--managed-daemon",
            "--model -m NAME",
            "--no-daemon",
            "--output-last-message -o PATH",
            "--output-schema PATH",
            "--sandbox -s NAME",
            "--skip-git-repo-check",
            "--thread-source NAME",
            "--trust",
            "--worktree",
        ),
    }
)


def overrides(options: list[Option]) -> dict[str, str]:
    """The settings that `--config` gives."""
    found = {}
    for option in options:
        if option.rule.flag == "--config" and option.value:
            key, _, value = option.value.partition("=")
            found[key.strip()] = value.strip(" \"'")
    return found
