"""Which git commands only read."""

from __future__ import annotations

from continuity.shell.posix import Words, has_flag, operands

_READERS = frozenset(
    """blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index diff-tree
    for-each-ref log ls-files ls-tree merge-base name-rev range-diff rev-list rev-parse shortlog show show-branch
    show-ref status version whatchanged""".split()  # noqa: SIM905
)
# Subcommands that read when one of these follows; "" stands for nothing.
_ASKED = {
    "notes": ("", "list", "show"),
    "remote": ("", "get-url", "show"),
    "stash": ("list", "show"),
    "submodule": ("", "status"),
    "worktree": ("list",),
}
# With one of these, the operands of `branch` and `tag` select, and create nothing.
_SELECTING = ("-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
_SHOWING = ("--all", "--color", "--format", "--no-color", "--remotes", "--show-current", "--sort", "--verbose")
_SHOWING_SHORT = {"branch": ("-a", "-av", "-avv", "-r", "-rv", "-v", "-va", "-vv"), "tag": ("-n", "-n1")}
_CONFIG_ASKING = ("-l", "--list", "--get", "--get-all", "--get-regexp")
_CONFIG_SHOWING = ("--bool", "--global", "--local", "--name-only", "--show-origin", "--show-scope", "--system")


def reads(words: Words, *, expands: bool, line: str) -> bool:
    """`words` begin with the subcommand. `line` is the whole command line, from which an expansion may take a flag."""
    if not words or has_flag(words, "", ("--ou", "--ext-")):
        return False
    name = words[0]
    arguments = words[1:]
    if name in _READERS:
        return not (expands and "--ou" in line)
    if expands:
        return False
    if name in _ASKED:
        return _asked(name, arguments) in _ASKED[name]
    if name in _SHOWING_SHORT:
        return _lists(name, arguments)
    if name == "config":
        return _config_reads(arguments)
    if name == "grep":
        return not has_flag(arguments, "O", ("--op",))
    if name == "ls-remote":
        return not has_flag(arguments, "u", ("--u", "--exe"))
    if name == "reflog":
        return {"delete", "drop", "expire", "write"}.isdisjoint(arguments)
    if name == "symbolic-ref":
        return len(operands(arguments)) == 1 and not has_flag(arguments, "d", ("--d",))
    return False


def _asked(name: str, arguments: Words) -> str:
    if name == "remote" and arguments[:1] in (("-v",), ("--verbose",)):
        arguments = arguments[1:]
    return next(iter(arguments), "")


def _flags(arguments: Words) -> set[str]:
    return {word.partition("=")[0] for word in arguments if word.startswith("-")}


def _lists(name: str, arguments: Words) -> bool:
    flags = _flags(arguments)
    if not flags <= {*_SELECTING, *_SHOWING, *_SHOWING_SHORT[name]}:
        return False
    if {"--format", "--sort"} & set(arguments[:-1]) and operands(arguments):  # the next word is its value
        return arguments[0] in _SELECTING
    return not operands(arguments) or not flags.isdisjoint(_SELECTING)


def _config_reads(arguments: Words) -> bool:
    """git takes whatever follows a name for its value, flags too."""
    if not _flags(arguments) <= {*_CONFIG_ASKING, *_CONFIG_SHOWING}:
        return False
    rest = [word for word in arguments if word not in _CONFIG_SHOWING]
    if not rest or rest[0] in (*_CONFIG_ASKING, "get", "list"):
        return True
    return rest == list(arguments[-1:]) and "." in rest[0] and "*" not in rest[0]
