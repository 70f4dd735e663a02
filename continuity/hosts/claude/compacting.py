"""When Claude Code compacts."""

from __future__ import annotations

import os
import re

from continuity.hosts import claude, compacting
from continuity.hosts.compacting import Situation
from continuity.structs import Json
from continuity.system import SYSTEM_NAME
from continuity.untrusted import count, text, within

# The host compacts this far short of its compaction window.
_RESERVE = 33_000
_KEPT_FOR_OUTPUT = 20_000
_DEFAULT_WINDOW = 400_000
_LEAST_WINDOW = 100_000
_SMALL_MODEL = 200_000
_LARGE_MODEL = 1_000_000
_LARGE = "[1m]"
_KEY = "autoCompactWindow"
_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def live_files(situation: Situation) -> list[str]:
    return _own_files(situation) + _managed_files()


def _own_files(situation: Situation) -> list[str]:
    files = situation.settings_files(claude.user_folder(), ".claude")
    local = os.path.join(".claude", "settings.local.json")
    if os.path.join(situation.folder, local) in files:  # the main worktree's outweighs any other
        files.append(os.path.join(situation.main_tree(), local))
    return files


def _managed_files() -> list[str]:
    folder = _MANAGED.get(SYSTEM_NAME, "/etc/claude-code")
    files = [os.path.join(folder, "managed-settings.json")]
    drop_ins = os.path.join(folder, "managed-settings.d")
    if os.access(drop_ins, os.R_OK) and os.path.isdir(drop_ins):
        names = sorted(os.listdir(drop_ins))
        files += [os.path.join(drop_ins, name) for name in names if name.endswith(".json")]
    return files


def compacts_at(situation: Situation) -> int:
    layers = list(map(_settings_in, _own_files(situation)))
    layers.append(situation.given_settings())
    layers += map(_settings_in, _managed_files())
    window = situation.window or _window_by_choice(situation, layers)
    if not _is_enabled(layers):
        return window
    chosen = _chosen_window(situation, layers)
    share = compacting.share_in("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
    if not share:
        window = min(window, chosen or _DEFAULT_WINDOW)
        return max(window - _RESERVE, window // 2)
    window = min(window, chosen or window)
    by_share = round((window - _KEPT_FOR_OUTPUT) * share)
    least = round(window * share / 2)
    return max(min(by_share, window - _RESERVE), least)


def _settings_in(path: str) -> Json:
    """The host passes over a file that has comments."""
    return compacting.plain_json(compacting.text_in(path))


def _window_by_choice(situation: Situation, layers: list[Json]) -> int:
    """Older versions tell hooks no window, and their transcripts name the model without its `[1m]`."""
    choices = [situation.option("--model"), os.environ.get("ANTHROPIC_MODEL", "")]
    choices += [text(settings.get("model")) for settings in reversed(layers)]
    choice = next(filter(None, choices), "").lower()
    is_in_use = choice.removesuffix(_LARGE) in situation.model
    if choice.endswith(_LARGE) and is_in_use and not compacting.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT"):
        return _LARGE_MODEL
    return _SMALL_MODEL


def _is_enabled(layers: list[Json]) -> bool:
    if compacting.is_on("DISABLE_AUTO_COMPACT") or compacting.is_on("DISABLE_COMPACT"):
        return False
    for settings in reversed(layers):
        enabled = settings.get("autoCompactEnabled")
        if isinstance(enabled, bool):
            return enabled
    return True


def _chosen_window(situation: Situation, layers: list[Json]) -> int:
    """0 where the choice is left to the host."""
    by_variable = compacting.tokens(os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"))
    if by_variable:
        return max(by_variable, _LEAST_WINDOW)
    flag = situation.option("--autocompact")
    if flag:
        by_flag = compacting.tokens(flag)
        if by_flag <= 1000:  # it takes 200 for 200k
            return by_flag * 1000
        return by_flag
    for settings in reversed(layers):
        for_model = _of_model(settings, situation.model).get(_KEY)
        if for_model == "auto":
            return 0
        for value in (for_model, settings.get(_KEY)):
            if count(value) >= _LEAST_WINDOW:
                return count(value)
    return 0


def _of_model(settings: Json, model: str) -> Json:
    """A key is an alias such as `opus`, or a name that also stands for its dated and its providers' spellings."""
    entries = within(settings, "modelSettings")
    for key in sorted(entries, key=len, reverse=True):
        name = key.removesuffix(_LARGE)
        pattern = re.escape(name)
        if not name.isalpha():
            pattern += r"(?!\d|-\d\d?\b)"  # not a later version
        if re.search(pattern, model):
            return within(entries, key)
    return {}
