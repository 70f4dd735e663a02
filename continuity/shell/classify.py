"""What a shell command does. Whatever is not known to be read-only is a write."""

from __future__ import annotations

import os
import re

from continuity.shell.posix import Script, split
from continuity.structs import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["read", "search", "look", "wait", "command"]

Words = tuple[str, ...]

_READERS = frozenset(
    """: [ basename cat cd cmp column comm cut df diff dirname du echo egrep false fgrep fold free grep head hexdump id
    jq ls md5sum nl nproc od paste pgrep printenv printf ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep
    stat strings tac tail test tr true type uname uptime wait wc which whoami""".split()  # noqa: SIM905
)
# Readers, but for these short flags and these starts of long ones.
_READERS_UNLESS = {
    "date": ("s", ("--s",)),
    "fd": ("xX", ("--exec",)),
    "file": ("C", ("--co",)),
    "find": ("", ("-delete", "-exec", "-ok", "-fprint", "-fls")),
    "rg": ("", ("--pre", "--hostname-bin")),
    "sort": ("o", ("--o", "--co")),
    "tree": ("oR", ()),
}
_GIT_READERS = frozenset(
    """blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-tree merge-base rev-list
    rev-parse shortlog show show-ref status""".split()  # noqa: SIM905
)
# Subcommands that only list when they are given nothing but these.
_GIT_LISTERS = {
    "branch": {"-a", "-r", "-v", "-vv", "--all", "--list", "--show-current"},
    "remote": {"-v"},
    "tag": {"-l", "--list"},
}
_SED_PRINTS = r"((\d+|\$|/[^/\\]*/)(,(\d+|\$|/[^/\\]*/))?[pqd]|p|s/[^/\\]*/[^/\\]*/[gip]*)"
_SED_SCRIPT = f"{_SED_PRINTS}(; ?{_SED_PRINTS})*"
_SEARCHES = ("grep", "egrep", "fgrep", "rg", "find", "fd")
_FILE_READERS = ("cat", "head", "nl", "sed")
# Their answer changes by itself, so that asking again is reasonable.
_POLLS = frozenset(
    """aws az curl date docker gcloud gh glab journalctl kubectl lsof nc netstat nvidia-smi pg_isready pgrep ping ps
    sleep squeue ss ssh systemctl tail test [ wait watch wget""".split()  # noqa: SIM905
)
_POLL_WORDS = frozenset(("health", "healthcheck", "poll", "progress", "ready", "status", "wait"))
_TEST_WORDS = ("test", "tests", "spec")
_INTERPRETERS = ("bash", "node", "python", "ruby", "sh")
_KEYWORDS = ("do", "then", "else", "while", "until")
_LIVE_FILES = (".log", ".out", ".output", ".pid", ".status")
_LOCALE = ("LC_ALL=", "LANG=", "NO_COLOR=", "TZ=")
_OURS = "continuity"
# What may stand before our own name, beside flags, variables and a Python.
_LAUNCHING = ("env", "pipx", "poetry", "py", "run", "tool", "uv", "uvx")


class Effect(Struct):
    kind: Kind
    writes: bool
    paths: list[str]  # as typed: the files read, or redirected to
    commands: tuple[Words, ...]
    only_paths: bool  # it writes nothing but `paths`


def effect_of(line: str, *, reads_files: bool = False) -> Effect:
    """`reads_files`: `cat` and its kin count as reading their files."""
    script = split(line)
    commands = tuple(map(_program, script.commands))
    known = not script.opaque and all(_is_reader(words, script) for words in commands)
    writes = not known or bool(script.targets)
    moves = any(words[0] == "cd" for words in commands)
    paths_are_certain = known and not script.expands and not moves
    effect = Effect(
        kind=_kind(commands, script, writes),
        writes=writes,
        paths=script.targets,
        commands=commands,
        only_paths=writes and paths_are_certain,
    )
    if reads_files and effect.kind == "look" and paths_are_certain and commands:
        effect.paths = _files_read(commands[0])
        if effect.paths:
            effect.kind = "read"
    return effect


def is_live_file(path: str) -> bool:
    """A file that something else is writing, which an agent may poll."""
    return path.endswith(_LIVE_FILES)


def subcommand(words: Words) -> Words:
    """What follows `git` or `continuity` and their choice of folder."""
    rest = words[1:]
    while rest and rest[0] in ("-C", "--no-pager", "--no-optional-locks"):
        if rest[0] == "-C":
            rest = rest[1:]
        rest = rest[1:]
    return rest


def own_commands(commands: tuple[Words, ...]) -> list[Words]:
    """The arguments of each that runs `continuity`: by name, by path, or as in `uv run` or `python -m`."""
    found = []
    for words in commands:
        for index, word in enumerate(words):
            name = _name(word)
            if name == _OURS:
                found.append(subcommand(words[index:]))
            if not (name in _LAUNCHING or name.startswith(("python", "-")) or "=" in word):
                break
    return found


def only_commits(line: str) -> bool:
    """The command looks, stages and commits, and does nothing else; its message may come from `$(cat <<EOF`."""
    script = split(re.sub(r"(?s)\$\(cat <<'(\w+)'\n.*?\n\1\s*\)", "", line))
    if script.opaque or script.targets or not script.commands:
        return False
    commands = map(_program, script.commands)
    return all(_is_reader(words, script) or _commits(words) for words in commands)


def _commits(words: Words) -> bool:
    return words[0] == "git" and subcommand(words)[:1] in (("add",), ("commit",))


def _name(program: str) -> str:
    return os.path.basename(program).removesuffix(".exe")


def _program(words: Words) -> Words:
    """Drops locale settings, and the folder of a program where that does not make it another program."""
    while len(words) > 1 and words[0].startswith(_LOCALE):
        words = words[1:]
    folder = os.path.dirname(words[0])
    name = _name(words[0])
    is_installed_copy = name == _OURS and folder.endswith(("bin", "Scripts"))
    if folder in ("", "/bin", "/usr/bin") or is_installed_copy:
        return (name, *words[1:])
    return words


def _files_read(words: Words) -> list[str]:
    if words[0] not in _FILE_READERS:
        return []
    operands = [word for word in words[1:] if not word.startswith("-")]
    return [word for word in operands if not re.fullmatch(r"[\d,$]+p?", word)]


def _is_reader(words: Words, script: Script) -> bool:
    name = words[0]
    arguments = words[1:]
    if name in _READERS:
        return True
    if name == _OURS:
        return _leaves_the_tree_alone(subcommand(words))
    if script.expands:
        return False
    if name in _READERS_UNLESS:
        short, long = _READERS_UNLESS[name]
        return not _has_flag(arguments, short, long)
    if name == "uniq":
        return _uniq_reads(arguments)
    if name == "sed":
        return _sed_reads(arguments)
    return name == "git" and _git_reads(subcommand(words))


def _leaves_the_tree_alone(ours: Words) -> bool:
    runs_a_command = ours[:1] == ("done",) or ours[:2] == ("lock", "run")
    return not runs_a_command and "--force" not in ours


def _operands(arguments: Words) -> list[str]:
    return [word for word in arguments if word == "-" or not word.startswith("-")]


def _uniq_reads(arguments: Words) -> bool:
    """A second operand is its output."""
    operands = _operands(arguments)
    may_be_several = not set("*?[").isdisjoint("".join(operands))
    return len(operands) < 2 and not may_be_several and "--" not in arguments


def _sed_reads(arguments: Words) -> bool:
    operands = _operands(arguments)
    flags = set(arguments) - set(operands)
    if not operands or not flags <= {"-n", "-E", "-r"}:
        return False
    return bool(re.fullmatch(_SED_SCRIPT, operands[0]))


def _has_flag(arguments: Words, short: str, long: Words) -> bool:
    for word in arguments:
        if word.startswith(long):
            return True
        is_short = word.startswith("-") and not word.startswith("--")
        if is_short and not set(short).isdisjoint(word):
            return True
    return False


def _git_reads(words: Words) -> bool:
    if not words or _has_flag(words, "O", ("--ou", "--op", "--ext")):
        return False
    if words[0] in _GIT_LISTERS:
        return set(words[1:]) <= _GIT_LISTERS[words[0]]
    if words[0] in _GIT_READERS:
        return True
    return words[:2] in (("stash", "list"), ("worktree", "list"), ("config", "--get"))


def _kind(commands: tuple[Words, ...], script: Script, writes: bool) -> Kind:
    acting = [words for words in commands if words[0] != "cd"]
    first = next(iter(acting), ("",))
    if first[0] in _POLLS or any(map(_sleeps, acting)):
        return "wait"
    if any(map(is_live_file, first[1:])) and _is_reader(first, script):
        return "wait"
    if writes and _is_named_as_a_poll(first):
        return "wait"
    if writes:
        return "command"
    if first[0] in _SEARCHES or first[:2] == ("git", "grep"):
        return "search"
    return "look"


def _sleeps(words: Words) -> bool:
    if words[0] in _KEYWORDS:
        words = words[1:]
    return words[:1] == ("sleep",)


def _is_named_as_a_poll(words: Words) -> bool:
    """By its program, script or subcommand. The name of a file that it works on, or of a test, says nothing."""
    named = [_name(words[0])]
    operands = words[1:3]
    if named[0].rstrip("0123456789.") in _INTERPRETERS and operands:
        named.append(_name(operands[0]))
    for word in operands:
        if not word.isalpha():
            break
        named.append(word)
    parts = re.findall("[a-z]+", " ".join(named).lower())
    if any(part.endswith(_TEST_WORDS) for part in parts):
        return False
    return not _POLL_WORDS.isdisjoint(parts)
