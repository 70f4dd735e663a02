"""PowerShell's commands, each put as the POSIX command that does the like, so that one set of rules judges both."""

from __future__ import annotations

from continuity.shell import powershell
from continuity.shell.posix import Step, Words
from continuity.shell.powershell import Command, Word
from continuity.structs import Struct

_KIN = {
    "cat": "get-content gc cat type",
    "cd": "set-location sl cd chdir",
    "cp": "copy-item cpi cp copy",
    "echo": """% ? clear-host cls compare compare-object convert-path convertfrom-csv convertfrom-json convertto-csv
        convertto-json diff echo fl foreach foreach-object format-hex format-list format-table format-wide ft fw gcm
        get-acl get-alias get-ciminstance get-command get-filehash get-help get-item get-itemproperty get-location
        get-member get-module get-psdrive get-unique get-variable gi gl gm group group-object import-csv join-path
        join-string measure measure-object out-host out-null out-string pwd resolve-path rvpa select select-object
        select-xml sort sort-object split-path test-json test-path where where-object where.exe write write-host
        write-output write-warning""",
    "grep": "select-string sls findstr findstr.exe",
    "ls": "get-childitem gci ls dir",
    "mv": "move-item mi mv move rename-item rni ren",
    "popd": "pop-location popd",
    "ps": "get-process gps ps get-date get-job get-service get-nettcpconnection tasklist",
    "pushd": "push-location pushd",
    "rm": "remove-item ri rm del erase rd rmdir",
    "sleep": "start-sleep sleep",
    "tee": "set-content add-content ac clear-content clc out-file tee-object tee export-csv",
    "touch": "new-item ni mkdir md",
}
_PATHS = ("path", "literalpath", "filepath", "pspath", "lp")
_SWITCHES = (
    *("append", "asbytestream", "confirm", "container", "debug", "force", "noclobber", "nonewline"),
    *("notypeinformation", "passthru", "raw", "recurse", "verbose", "wait", "whatif"),
)
_FOR_EACH = ("%", "foreach", "foreach-object")
_PROPERTIES = ("basename", "count", "filename", "fullname", "length", "line", "name", "path", "tostring", "trim")


class _Given(Struct):
    named: dict[str, Word]
    positional: list[Word]

    def take(self, *names: str) -> Word:
        """The parameter of one of these names, which may be cut short; else the next that has no name."""
        for typed, word in self.named.items():
            if any(name.startswith(typed) for name in names):
                return word
        if self.positional:
            return self.positional.pop(0)
        return Word(values=[], expands=True)  # the pipe may give it


def steps(line: str) -> list[Step]:
    script = powershell.split(line)
    kin = {name: posix for posix, names in _KIN.items() for name in names.split()}
    found = [_step(command, kin) for command in script.commands]
    found.append(Step(words=(), targets=[], expands=False, writes=script.opaque))
    return found


def _step(command: Command, kin: dict[str, str]) -> Step:
    step = Step(words=(), targets=[], expands=False, writes=False)
    for target in command.targets:
        _add_target(step, target)
    if not command.words:
        return step
    program, *arguments = command.words
    name = ",".join(program.values).replace("\\", "/")
    posix = kin.get(name.lower())
    if program.expands or (name.lower() in _FOR_EACH and _may_call_a_method(arguments)):
        step.words = (f"&/{name}", *_as_typed(arguments))  # no rule knows a program of that folder
    elif posix is None:
        step.words = (_program(name), *_as_typed(arguments))
        step.expands |= any(word.expands for word in arguments)
    elif posix in ("echo", "grep", "ls", "ps", "sleep"):
        step.words = (posix, *_as_typed(arguments))
    else:
        _add_paths(step, posix, _bound(arguments))
    return step


def _program(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    name = name.lower()
    if name in ("set", "sort.exe"):  # they are not what POSIX has by those names
        return f"&/{name}"
    if not folder:
        name = name.removesuffix(".cmd")
    return folder + slash + name


def _as_typed(arguments: list[Word]) -> Words:
    return tuple(",".join(word.values) for word in arguments)


def _may_call_a_method(arguments: list[Word]) -> bool:
    for word in arguments:
        name = word.values[0].lower()
        if not (word.is_block or name in (*_PROPERTIES, "-begin", "-process", "-end")):
            return True
    return False


def _bound(arguments: list[Word]) -> _Given:
    given = _Given(named={}, positional=[])
    rest = iter(arguments)
    for word in rest:
        name, colon, value = word.values[0][1:].partition(":")
        name = name.lower()
        if not (word.is_parameter and name):
            given.positional.append(word)
        elif value:
            given.named[name] = Word(values=[value, *word.values[1:]], expands=word.expands)
        elif colon or not _is_switch(name):
            given.named[name] = next(rest, Word(values=[]))
    return given


def _is_switch(typed: str) -> bool:
    if any(name.startswith(typed) for name in (*_PATHS, "value", "destination")):
        return False
    return any(name.startswith(typed) for name in _SWITCHES)


def _add_paths(step: Step, posix: str, given: _Given) -> None:
    paths = given.take(*_PATHS)
    if posix == "tee":
        step.words = ("echo",)
        if "variable" not in given.named:
            _add_target(step, paths)
        return
    words = _paths(paths)
    if posix in ("cp", "mv"):
        words += _paths(given.take("destination", "newname")) or ["."]
    if posix == "touch" and "name" in given.named:
        words = ["/".join([*words, *_paths(given.named["name"])])]
    step.words = (posix, *words)
    step.expands |= paths.expands


def _add_target(step: Step, target: Word) -> None:
    paths = _paths(target)
    step.targets += paths or ["$_"]
    step.expands |= target.expands or not set("*?[").isdisjoint("".join(paths).removeprefix("//?/"))


def _paths(word: Word) -> list[str]:
    """Without the provider's name, which PowerShell itself puts before a path."""
    return [value.replace("\\", "/").rpartition("FileSystem::")[2] for value in word.values]
