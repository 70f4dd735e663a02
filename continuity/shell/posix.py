"""Splitting a shell command line into simple commands.

`shlex` forgets what was quoted, and that is the whole question here: `grep '>' f` reads, `grep x >f` writes.
"""

from __future__ import annotations

from continuity.structs import Struct

_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_OPERATORS = ("<<<", "<<-", "&>>", "<<", ">>", ">&", "<&", "&>", ">|", "<>", "<", ">")
_WORD_ENDS = " \t\n;&|<>()"
_LONGEST = 1 << 20


class Script(Struct):
    commands: list[tuple[str, ...]]
    targets: list[str]  # files that output is redirected to
    opaque: bool = False  # it runs something that `commands` does not show, or could not be read
    expands: bool = False  # a variable or brace expansion may turn into any argument


class _Scanner:
    def __init__(self, line: str) -> None:
        self.line, self.at = line, 0
        self.script = Script(commands=[], targets=[])
        self.words: list[str] = []
        self.documents: list[tuple[str, bool, str]] = []

    def scan(self) -> Script:
        line = self.line
        while self.at < len(line):
            char = line[self.at]
            if char in " \t" or line.startswith("\\\n", self.at):
                self.at += 2 if char == "\\" else 1
            elif char == "#":
                self.skip_to("\n")
            elif char in "<>" or line.startswith("&>", self.at):
                self.redirection()
            elif char in _WORD_ENDS:
                self.separator(char)
            else:
                start, word = self.at, self.word()
                if not (line[start : self.at].isdigit() and line.startswith(("<", ">"), self.at)):
                    self.words.append(word)
        self.separator(";")
        return self.script

    def skip_to(self, char: str) -> str:
        end = self.line.find(char, self.at)
        start, self.at = self.at, len(self.line) if end < 0 else end
        return self.line[start : self.at]

    def separator(self, char: str) -> None:
        self.at += 1
        self.script.opaque |= char in "()"
        if self.words:
            self.script.commands.append(tuple(self.words))
            self.words = []
        while char == "\n" and self.documents:
            self.here_document(*self.documents.pop(0))

    def here_document(self, delimiter: str, quoted: bool, indent: str) -> None:
        while self.at < len(self.line):
            row = self.skip_to("\n")
            self.at += 1
            if row.lstrip(indent) == delimiter:
                return
            self.script.opaque |= not quoted and (
                any(start in row for start in ("$(", "$[", "`")) or row.endswith("\\")
            )

    def redirection(self) -> None:
        operator = next(op for op in _OPERATORS if self.line.startswith(op, self.at))
        self.at += len(operator)
        while self.line.startswith((" ", "\t"), self.at):
            self.at += 1
        start, target = self.at, self.word()
        if operator in ("<<", "<<-"):
            self.documents.append((target, self.line[start : self.at] != target, "\t" * (operator == "<<-")))
            self.script.opaque |= "\n" in self.line[start : self.at]
        elif operator == ">&" and (target.isdigit() or target == "-"):
            return
        elif ">" in operator and target not in _HARMLESS_TARGETS:
            self.script.targets.append(target)

    def word(self) -> str:
        line, parts, quoted = self.line, [], False
        while self.at < len(line) and (quoted or line[self.at] not in _WORD_ENDS):
            char = line[self.at]
            self.at += 1
            following = line[self.at : self.at + 1]
            if char == '"':
                quoted = not quoted
            elif char == "'" and not quoted:
                parts.append(self.skip_to("'"))
                self.script.opaque |= self.at >= len(line)
                self.at += 1
            elif char == "\\" and (not quoted or following in '$`"\\\n'):
                parts.append(following.strip("\n"))
                self.at += 1
            else:
                self.script.opaque |= char == "`" or (char == "$" and following in ("(", "[", "'", "\\"))
                self.script.opaque |= char + following == "${" and not _is_plain_variable(line, self.at)
                self.script.expands |= (char == "$" and following not in '"?') or (char == "{" and not quoted)
                parts.append(char)
        self.script.opaque |= quoted
        return "".join(parts)


def _is_plain_variable(line: str, brace: int) -> bool:
    """Anything more between the braces has quoting rules of its own, and may run code."""
    name, closed, _ = line[brace + 1 : brace + 100].partition("}")
    return bool(closed) and name.isidentifier()


def split(line: str) -> Script:
    if len(line) > _LONGEST:
        return Script(commands=[], targets=[], opaque=True)
    return _Scanner(line).scan()


def spellings(line: str) -> list[str]:
    """What hosts match their rules against: each simple command as typed, and without variables and redirections."""
    import re

    quoted = r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\""""
    parts = [part.strip() for part in re.findall(rf"(?:{quoted}|[<>]&|&>|[^;&|()\n])+", line)]
    bare = rf"(?:\w+=(?:{quoted}|\S)*+\s+)*((?:{quoted}|(?! [\d&]>)[^<>])*)"
    found = (each for part in parts for each in (part, re.findall(bare, part)[0].strip()))
    return list(dict.fromkeys(filter(None, found)))
