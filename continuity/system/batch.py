"""Batch files, which is how npm installs programs on Windows. `cmd` reads their arguments as code."""

from __future__ import annotations

import errno
import os
import re

EXTENSIONS = (".bat", ".cmd")
_UNQUOTABLE = set("%\r\n")
_NPM_CALL = re.compile(r'(?m)(?:^|& (?P<interpreter>"%_prog%") +)"%dp0%\\(?P<target>[^"%]+)" +%\*$')
_PLAIN = re.compile(r"[\w./:@+\\-]+")


def npm_target(program: str) -> tuple[str, bool]:
    """The file that one of npm's runs, and whether with Node. Empty for any other, or one that sets variables too."""
    with open(program, encoding="utf-8", errors="replace") as file:
        text = file.read(8192)
    call = _NPM_CALL.search(text)
    if not call or "@SET " in text:
        return "", False
    target = os.path.normpath(os.path.join(os.path.dirname(program), call["target"]))
    if call["interpreter"] and '"_prog=node"' in text:
        return target, True
    if not call["interpreter"] and target.lower().endswith(".exe"):
        return target, False
    return "", False


def command_line(program: str, arguments: list[str]) -> str:
    if _UNQUOTABLE.intersection("".join([program, *arguments])):
        raise OSError(errno.EINVAL, "a batch file cannot be given a % or a line break", program)
    cmd = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    words = " ".join(map(_quoted, [program, *arguments]))
    return f'"{cmd}" /d /v:off /s /c "{words}"'


def _quoted(word: str) -> str:
    """A doubled quote is one to the program, and leaves `cmd` within the quotes."""
    if _PLAIN.fullmatch(word):
        return word
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    word = word.replace('"', '""')
    return f'"{word}"'
