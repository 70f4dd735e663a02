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
    typed: list[str]  # each command as it was typed, without the redirections at its ends
    fed: list[int]  # the commands that get input from a pipe or a redirection, by index
    targets: list[str]  # files that output is redirected to
    opaque: bool = False  # it runs something that `commands` does not show, or could not be read
    expands: bool = False  # a variable or brace expansion may turn into any argument


class _Document(Struct):
    delimiter: str
    quoted: bool  # nothing in its text is expanded
    indent: str = ""  # what the shell strips from the start of each row


class _Scanner:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0
        self.script = Script(commands=[], typed=[], fed=[], targets=[])
        self.words: list[str] = []
        self.first = 0  # where those words start
        self.last = 0  # and end
        self.documents: list[_Document] = []  # whose text starts after this row

    def scan(self) -> Script:
        line = self.line
        while self.at < len(line):
            char = line[self.at]
            if char in " \t":
                self.at += 1
            elif line.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.skip_to("\n")
            elif char in "<>" or line.startswith("&>", self.at):
                self.redirection()
            elif char in _WORD_ENDS:
                self.separator(char)
            else:
                self.argument()
        self.separator(";")
        return self.script

    def argument(self) -> None:
        start = self.at
        word = self.word()
        is_descriptor = self.line[start : self.at].isdigit() and self.line.startswith(("<", ">"), self.at)
        if is_descriptor:
            return
        if not self.words:
            self.first = start
        self.words.append(word)
        self.last = self.at

    def skip_to(self, char: str) -> str:
        start = self.at
        self.at = self.line.find(char, start)
        if self.at < 0:
            self.at = len(self.line)
        return self.line[start : self.at]

    def separator(self, char: str) -> None:
        self.at += 1
        if char in "()":
            self.script.opaque = True
        if self.words:
            self.script.commands.append(tuple(self.words))
            self.script.typed.append(self.line[self.first : self.last])
            self.words = []
        if char == "|" and self.line.startswith("|", self.at):
            self.at += 1
        elif char == "|":
            self.script.fed.append(len(self.script.commands))
        while char == "\n" and self.documents:
            self.here_document(self.documents.pop(0))

    def here_document(self, document: _Document) -> None:
        while self.at < len(self.line):
            row = self.skip_to("\n")
            self.at += 1
            if row.lstrip(document.indent) == document.delimiter:
                return
            if not document.quoted and _may_run_code(row):
                self.script.opaque = True

    def redirection(self) -> None:
        operator = next(each for each in _OPERATORS if self.line.startswith(each, self.at))
        self.at += len(operator)
        if "<" in operator:
            self.script.fed.append(len(self.script.commands))
        while self.line.startswith((" ", "\t"), self.at):
            self.at += 1
        start = self.at
        target = self.word()
        if operator in ("<<", "<<-"):
            self.expect_document(operator, target, self.line[start : self.at])
        elif operator == ">&" and (target.isdigit() or target == "-"):
            return
        elif ">" in operator and target not in _HARMLESS_TARGETS:
            self.script.targets.append(target)

    def expect_document(self, operator: str, delimiter: str, as_typed: str) -> None:
        document = _Document(delimiter=delimiter, quoted=as_typed != delimiter)
        if operator == "<<-":
            document.indent = "\t"
        self.documents.append(document)
        if "\n" in as_typed:
            self.script.opaque = True

    def word(self) -> str:
        line = self.line
        parts = []
        quoted = False
        while self.at < len(line) and (quoted or line[self.at] not in _WORD_ENDS):
            char = line[self.at]
            self.at += 1
            following = line[self.at : self.at + 1]
            if char == '"':
                quoted = not quoted
            elif char == "'" and not quoted:
                parts.append(self.single_quoted())
            elif char == "\\" and (not quoted or following in '$`"\\\n'):
                parts.append(following.strip("\n"))
                self.at += 1
            else:
                if char in "`${":
                    self.expansion(char, following, quoted)
                parts.append(char)
        if quoted:
            self.script.opaque = True
        return "".join(parts)

    def single_quoted(self) -> str:
        inside = self.skip_to("'")
        if self.at >= len(self.line):
            self.script.opaque = True
        self.at += 1
        return inside

    def expansion(self, char: str, following: str, quoted: bool) -> None:
        pair = char + following
        if char == "`" or pair in ("$(", "$[", "$'", "$\\"):
            self.script.opaque = True
        if pair == "${" and not _is_plain_variable(self.line, self.at):
            self.script.opaque = True
        if char == "$" and following not in '"?':
            self.script.expands = True
        if char == "{" and not quoted:
            self.script.expands = True


def _may_run_code(row: str) -> bool:
    return any(start in row for start in ("$(", "$[", "`")) or row.endswith("\\")


def _is_plain_variable(line: str, brace: int) -> bool:
    """Anything more between the braces has quoting rules of its own, and may run code."""
    name, closed, _ = line[brace + 1 : brace + 100].partition("}")
    return bool(closed) and name.isidentifier()


def split(line: str) -> Script:
    if len(line) > _LONGEST:
        return Script(commands=[], typed=[], fed=[], targets=[], opaque=True)
    return _Scanner(line).scan()
