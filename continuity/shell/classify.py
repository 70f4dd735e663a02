"""What a shell command does. Whatever is not known to be read-only is a write."""

from __future__ import annotations

import os
import re

from continuity.hosts.claude_dialect import absolute
from continuity.hosts.values import Call
from continuity.shell.posix import Script, split
from continuity.structs import Json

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
_SEARCHES = ("grep", "egrep", "fgrep", "rg", "find", "fd")
_FILE_READERS = ("cat", "head", "nl", "sed")
# Their answer changes by itself, so that asking again is reasonable.
_POLLS = frozenset(
    """aws az curl date docker gcloud gh glab journalctl kubectl lsof nc netstat nvidia-smi pg_isready pgrep ping ps
    sleep squeue ss ssh systemctl tail test [ wait watch wget""".split()  # noqa: SIM905
)
_POLL_WORDS = ("status", "health", "ready", "poll", "wait", "progress")
_LIVE_FILES = (".log", ".out", ".output", ".pid", ".status")


def shell_call(call_id: str, tool: str, arguments: Json, line: str, cwd: str, *, reads_files: bool = False) -> Call:
    """`reads_files`: the host has no tool that reads a file, so `cat` is that tool."""
    script = split(line)
    commands = tuple(map(_program, script.commands))
    known = not script.opaque and all(_is_reader(words, script) for words in commands)
    writes = not known or bool(script.targets)
    kind = _kind(commands, writes)
    settled = known and not script.expands and not any(words[0] == "cd" for words in commands)
    paths = script.targets
    if kind == "look" and reads_files and settled and commands and commands[0][0] in _FILE_READERS:
        paths = [word for word in commands[0][1:] if word[:1] != "-" and not re.fullmatch(r"[\d,$]+p?", word)]
        kind = "read" if paths else kind
    return Call(
        id=call_id,
        tool=tool,
        arguments=arguments,
        kind=kind,
        writes=writes,
        paths=tuple(absolute(path, cwd) for path in paths),
        shell=line,
        commands=commands,
        only_paths=writes and settled,
    )


def is_live_file(path: str) -> bool:
    """A file that something else is writing, which an agent may poll."""
    return path.endswith(_LIVE_FILES)


def subcommand(words: Words) -> Words:
    """What follows `git` or `continuity` and their choice of folder."""
    rest = words[1:]
    while rest and rest[0] in ("-C", "--no-pager", "--no-optional-locks"):
        rest = rest[2:] if rest[0] == "-C" else rest[1:]
    return rest


def only_commits(call: Call) -> bool:
    """The command looks, stages and commits, and does nothing else; its message may come from `$(cat <<EOF`."""
    script = split(re.sub(r"(?s)\$\(cat <<'(\w+)'\n.*?\n\1\s*\)", "", call.shell))
    commands = list(map(_program, script.commands))
    return not (script.opaque or script.targets or not commands) and all(
        _is_reader(words, script) or (words[0] == "git" and subcommand(words)[:1] in (("add",), ("commit",)))
        for words in commands
    )


def _program(words: Words) -> Words:
    """Drops locale settings, and the folder of a program where that does not make it another program."""
    while len(words) > 1 and words[0].startswith(("LC_ALL=", "LANG=", "NO_COLOR=", "TZ=")):
        words = words[1:]
    folder, name = os.path.split(words[0])
    name = name.removesuffix(".exe")
    if folder in ("", "/bin", "/usr/bin") or (name == "continuity" and folder.endswith(("bin", "Scripts"))):
        return (name, *words[1:])
    return words


def _is_reader(words: Words, script: Script) -> bool:
    name, rest = words[0], words[1:]
    if name in _READERS:
        return True
    if name == "continuity":
        rest = subcommand(words)
        return rest[:1] != ("done",) and rest[:2] != ("lock", "run") and "--force" not in rest
    if script.expands:
        return False
    if name in _READERS_UNLESS:
        return not _has_flag(rest, *_READERS_UNLESS[name])
    operands = [word for word in rest if word == "-" or not word.startswith("-")]
    if name == "uniq":
        return len(operands) < 2 and set("*?[").isdisjoint("".join(operands)) and "--" not in rest  # a second is output
    if name == "sed":
        flags = set(rest) - set(operands)
        pattern = f"{_SED_PRINTS}(; ?{_SED_PRINTS})*"
        return flags <= {"-n", "-E", "-r"} and bool(operands and re.fullmatch(pattern, operands[0]))
    return name == "git" and _git_reads(subcommand(words))


def _has_flag(arguments: Words, short: str, long: Words) -> bool:
    return any(
        word.startswith(long) or (word[:1] == "-" and word[:2] != "--" and not set(short).isdisjoint(word))
        for word in arguments
    )


def _git_reads(words: Words) -> bool:
    if not words or _has_flag(words, "O", ("--ou", "--op", "--ext")):
        return False
    if words[0] in _GIT_LISTERS:
        return set(words[1:]) <= _GIT_LISTERS[words[0]]
    return words[0] in _GIT_READERS or words[:2] in (("stash", "list"), ("worktree", "list"), ("config", "--get"))


def _kind(commands: tuple[Words, ...], writes: bool) -> str:
    acting = [words for words in commands if words[0] != "cd"]
    first = acting[0] if acting else ("",)
    if first[0] in _POLLS or any("sleep" in words[:2] for words in acting) or any(map(is_live_file, first)):
        return "wait"
    if writes:
        return "wait" if any(hint in word for word in first[:3] for hint in _POLL_WORDS) else "command"
    return "search" if first[0] in _SEARCHES or first[:2] == ("git", "grep") else "look"
