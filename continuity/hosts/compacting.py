"""What the hosts' `compacting` modules share: one session's circumstances, and reading settings as a host does."""

from __future__ import annotations

import json
import os
import re

from continuity.hosts.options import Table
from continuity.jsonc import without_comments
from continuity.structs import Json, Struct
from continuity.system import git_layout
from continuity.untrusted import mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.hosts.protocol import Compacting

_LARGEST_FILE = 8 << 20
_UNITS = {"": 1, "k": 1000, "m": 1_000_000}


class Situation(Struct):
    """Where and how a session runs."""

    model: str = ""
    window: int | None = None
    folder: str  # in which it began
    arguments: tuple[str, ...] = ()  # its host's command line

    def options(self, flags: str) -> list[str]:
        """The values that the command line gives an option, in order. `flags` are its spellings: `--config -c`."""
        line = Table({"kept": (f"{flags} TEXT",)}).read(self.arguments)
        return [option.value or "" for option in line.options if option.rule.fate == "kept"]

    def option(self, flags: str) -> str:
        return next(reversed(self.options(flags)), "")

    def main_tree(self) -> str:
        """The repository's first worktree; the session's folder if there is none."""
        top = git_layout.top_of(self.folder)
        if not top:
            return self.folder
        _, common = git_layout.git_dirs(top)
        return git_layout.main_worktree(common) or self.folder

    def given_settings(self) -> Json:
        """`--settings` takes JSON, or a file of it."""
        given = self.option("--settings")
        if given.lstrip().startswith("{"):
            return parsed_json(given)
        return json_in(os.path.join(self.folder, given))

    def settings_files(self, user_folder: str, project_folder: str) -> list[str]:
        """Those that `--setting-sources` leaves in, weakest first."""
        files = {
            "user": os.path.join(user_folder, "settings.json"),
            "project": os.path.join(self.folder, project_folder, "settings.json"),
            "local": os.path.join(self.folder, project_folder, "settings.local.json"),
        }
        for chosen in reversed(self.options("--setting-sources")):
            return [path for source, path in files.items() if source in chosen]
        return list(files.values())


def load(host: str) -> Compacting:
    module: Compacting = __import__(f"continuity.hosts.{host}.compacting", fromlist=["compacts_at"])
    return module


def text_in(path: str) -> str:
    """Empty for a file that the host could not read either."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return file.read(_LARGEST_FILE).decode("utf-8", "replace").lstrip("\ufeff")
    except OSError:
        return ""


def json_in(path: str) -> Json:
    return parsed_json(text_in(path))


def parsed_json(source: str) -> Json:
    return plain_json(without_comments(source))


def plain_json(source: str) -> Json:
    try:
        return mapping(json.loads(source, parse_float=_number))
    except (ValueError, RecursionError):
        return {}


def _number(written: str) -> float:
    """To a host in JavaScript, 150000.0 is a whole number."""
    value = float(written)
    if value.is_integer():
        return int(value)
    return value


def tokens(value: object) -> int:
    """A number of tokens such as 400000, "400k" or "0.5m"; 0 for anything else."""
    written = re.sub("[,_]", "", str(value)).strip().lower()
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([km]?)", written)
    if not match:
        return 0
    return int(float(match[1]) * _UNITS[match[2]])


def share_in(variable: str) -> float:
    """The percentage that a variable holds, as a share; 0 if it holds none."""
    try:
        percent = float(os.environ.get(variable, ""))
    except ValueError:
        return 0
    if not 0 < percent <= 100:
        return 0
    return percent / 100


def is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")
