"""Programs that read or write, as their script or their operands say."""

from __future__ import annotations

import re

from continuity.shell.posix import Step, Words, has_flag, operands

_SED_FLAGS = ("--quiet", "--regexp-extended", "--silent")
_SED_ADDRESS = r"(\d+(~\d+)?|\+\d+|\$|/(\\.|[^/\\\n])*/I?)"
_SED_REPLACING = r"s(?P<mark>[/|#@,:])((\\.|(?!(?P=mark))[^\\\n])*(?P=mark)){2}[gipI\d]*"
_SED_COMMAND = (
    rf"\s*+({_SED_ADDRESS}(,{_SED_ADDRESS})?)? *+!? *+(\{{|([pPqQdnN=}}]|{_SED_REPLACING}) *(;|\n|$|(?=\}})))"
)
_GH_QUESTIONS = {
    "auth": ("status",),
    "issue": ("list", "status", "view"),
    "label": ("list",),
    "pr": ("checks", "diff", "list", "status", "view"),
    "release": ("list", "view"),
    "repo": ("list", "view"),
    "run": ("list", "view", "watch"),
    "search": ("code", "commits", "issues", "prs", "repos"),
    "workflow": ("list", "view"),
}
_CURL_FLAGS = ("--connect-timeout", "--fail", "--head", "--header", "--location", "--max-time", "--silent")


def reads(step: Step) -> bool:
    name = step.words[0]
    arguments = step.words[1:]
    if name == "gh" and len(arguments) > 1 and arguments[1] in _GH_QUESTIONS.get(arguments[0], ()):
        return True
    if step.expands:
        return False
    if name == "gh":
        return arguments[:1] == ("api",) and not has_flag(arguments, "XfF", ("--f", "--inp", "--m", "--r"))
    if name == "curl":
        return _has_only(arguments, "fHiIkLmsSv0123456789", _CURL_FLAGS)
    if name == "date":
        flags = tuple(word for word in arguments if not word.startswith("-I"))  # the rest of that word is a format
        return not has_flag(flags, "s", ("--s",))
    if name == "sed":
        return _sed_reads(arguments)
    if name == "tar":
        return _tar_lists(arguments)
    if name in ("awk", "gawk"):
        return _awk_reads(arguments)
    return _has_no_output_file(arguments)


def _has_only(arguments: Words, short: str, long: Words) -> bool:
    flags = [word for word in arguments if word.startswith("-") and word not in long]
    return all(set(flag[1:]) <= set(short) for flag in flags)


def _has_no_output_file(arguments: Words) -> bool:
    """To `uniq` and `xxd`, a second operand is that."""
    files = operands(arguments)
    may_be_several = not set("*?[").isdisjoint("".join(files))
    if len(files) > 1 or may_be_several or "--" in arguments:
        return False
    return not files or files[0] == arguments[-1]


def _tar_lists(arguments: Words) -> bool:
    if len(arguments) != 2:
        return False
    letters = set(arguments[0].removeprefix("-"))
    return "t" in letters and letters <= set("tfvzjJ") and not arguments[1].startswith("-")


def _sed_reads(arguments: Words) -> bool:
    if not _has_only(arguments, "enErsuz", _SED_FLAGS):
        return False
    scripts = []
    for flag, following in zip(arguments, (*arguments[1:], ""), strict=False):
        if flag.startswith("-") and flag not in _SED_FLAGS and "e" in flag:
            if flag.index("e") != len(flag) - 1:  # the rest of the word is its script
                return False
            scripts.append(following)
    return all(map(_only_prints, scripts or operands(arguments)[:1]))


def _only_prints(script: str) -> bool:
    if set(script) <= set("0123456789,$pqd; "):  # most are, and compiling the pattern is dear
        return True
    command = re.compile(_SED_COMMAND)
    script = script.rstrip()
    at = 0
    while at < len(script):
        found = command.match(script, at)
        if not found:
            return False
        at = found.end()
    return True


def _awk_reads(arguments: Words) -> bool:
    rest = iter(arguments)
    for word in rest:
        if word in ("-F", "-v"):
            next(rest, "")
        elif not word.startswith(("-F", "-v")):
            return not word.startswith("-") and _awk_only_prints(word)
    return False


def _awk_only_prints(program: str) -> bool:
    """Before any `print`, a `>` compares, and a `|` is part of a pattern unless it feeds `getline`."""
    program = program.replace("||", "").replace("\\\n", "")
    if any(word in program for word in ("system", "@")):
        return False
    if "|" in program and "getline" in program:
        return False
    return set(">|").isdisjoint(program.partition("print")[2])
