"""What a tool that we do not know, such as an MCP server's, says of itself by its name and its arguments."""

from __future__ import annotations

from continuity.structs import Json
from continuity.untrusted import mappings, text

_RUNNING = frozenset(("bash", "cmd", "command", "exec", "execute", "powershell", "process", "run", "shell", "terminal"))
_MOVING = frozenset(("move", "rename"))
_WRITING = frozenset(
    """add append apply checkout commit copy create delete edit editor insert mkdir modify move overwrite patch remove
    rename replace reset save update write""".split()  # noqa: SIM905
)
_READING = frozenset(("attachment", "get", "list", "preview", "read", "show", "upload", "view"))
_NO_SHELL = frozenset(("query", "sql"))
# With one of these, a path or a command is on another machine.
_ELSEWHERE = frozenset(("bucket", "container", "host", "owner", "pod", "projectid", "repo", "url"))
_PATH_ENDINGS = ("path", "paths", "file", "files", "filename", "directory", "destination", "pathinproject")
_SOURCES = ("source", "src", "from")
_FOLDERS = ("cwd", "workdir", "directory", "workingdirectory")


def command_line(tool: str, arguments: Json) -> str:
    """The shell command that it runs here, if it runs one."""
    named = _by_plain_name(arguments)
    words = _words(tool)
    if _RUNNING.isdisjoint(words) or not _NO_SHELL.isdisjoint(words):
        return ""
    if not _ELSEWHERE.isdisjoint(named):
        return ""
    command = named.get("command") or named.get("cmd")
    more = _texts(named.get("args"))
    if isinstance(command, list):
        return _quoted(_texts(command) + more)
    if command and more:
        return f"{text(command)} {_quoted(more)}"
    return text(command)


def folder(arguments: Json) -> str:
    named = _by_plain_name(arguments)
    return next((text(named[key]) for key in _FOLDERS if key in named), "")


def written(tool: str, arguments: Json) -> list[str]:
    named = _by_plain_name(arguments)
    words = _words(tool) + _words(text(named.get("command"))[:30])  # an editor may name its action there
    if _WRITING.isdisjoint(words) or not _READING.isdisjoint(words):
        return []
    if named.get("dryrun") is True or not _ELSEWHERE.isdisjoint(named):
        return []
    moves = not _MOVING.isdisjoint(words)
    paths = _paths_in(named, moves)
    for value in named.values():
        for item in mappings(value):  # a tool that takes several files, each with its content
            paths += _paths_in(_by_plain_name(item), moves)
    return paths


def _paths_in(named: Json, moves: bool) -> list[str]:
    paths = []
    for key, value in named.items():
        if key.startswith(_SOURCES):
            is_written = moves
        else:
            is_written = key.endswith(_PATH_ENDINGS) and not key.endswith(("profile", "xpath"))
        if is_written:
            paths += _texts(value)
    return paths


def _words(name: str) -> list[str]:
    """Of `mcp__files__write_file`, the tool's own; of `writeFile` too."""
    spaced = ""
    previous = ""
    for char in name.rpartition("__")[2]:
        if char.isupper() and previous.islower():
            spaced += " "
        spaced += char
        previous = char
    return spaced.lower().replace("_", " ").replace("-", " ").replace(".", " ").split()


def _by_plain_name(arguments: Json) -> Json:
    return {key.lower().replace("_", ""): value for key, value in arguments.items()}


def _texts(value: object) -> list[str]:
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str) and item]


def _quoted(words: list[str]) -> str:
    import shlex

    return shlex.join(words)
