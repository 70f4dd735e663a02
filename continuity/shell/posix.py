"""Splitting a shell command line into simple commands.

`shlex` forgets what was quoted, and that is the whole question here: `grep '>' f` reads, `grep x >f` writes.
"""

from __future__ import annotations

from continuity.structs import Struct

_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_OPERATORS = ("<<<", "<<-", "&>>", "<<", ">>", ">&", "<&", "&>", ">|", "<>", "<", ">")
_WORD_ENDS = " \t\n;&|<>()"
_LONGEST = 1 << 20
_DEEPEST = 20
KEYWORDS = ("!", "do", "elif", "else", "if", "then", "time", "until", "while", "{")  # that a command follows
# Among the commands, these stand around those of a subshell or a substitution.
OPEN = ("(",)
CLOSE = (")",)
# Programs that change the files which they are given, and options that have any program work in another folder.
FILE_CHANGERS = (
    *("chmod", "chown", "cp", "find", "install", "ln", "mkdir", "mv", "perl"),
    *("rm", "rmdir", "rsync", "sed", "tee", "touch", "truncate", "unlink"),
)
FOLDER_OPTIONS = ("-C", "--cwd", "--directory", "--prefix", "--target-directory", "--work-tree")

Words = tuple[str, ...]


class Script(Struct):
    commands: list[Words]
    typed: list[str]  # each command as it was typed, without the redirections at its ends
    fed: list[int]  # the commands that get input from a pipe or a redirection, by index
    expands: list[int]  # those in which a variable, a substitution or braces may turn into any argument
    targets: list[tuple[int, str]]  # files that output is redirected to, each after the index of its command
    opaque: bool = False  # it runs something that `commands` does not show, or could not be read


class Step(Struct):
    """A simple command, with what has been made out about it."""

    words: Words
    targets: list[str]
    expands: bool
    writes: bool = True


class _Document(Struct):
    delimiter: str
    quoted: bool  # nothing in its text is expanded
    indent: str = ""  # what the shell strips from the start of each row


class _Scanner:
    """Reads the commands of one shell. Each subshell has a scanner of its own."""

    def __init__(self, line: str, script: Script, at: int = 0, depth: int = 0) -> None:
        self.line = line
        self.script = script
        self.at = at
        self.depth = depth
        self.words: list[str] = []
        self.first = 0  # where those words start
        self.last = 0  # and end
        self.expands = False
        self.targets: list[str] = []
        self.documents: list[_Document] = []  # whose text starts after this row

    def scan(self) -> None:
        """Up to the end of the line, or a closing parenthesis."""
        line = self.line
        while self.at < len(line) and line[self.at] != ")":
            char = line[self.at]
            if char in " \t":
                self.at += 1
            elif line.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.skip_to("\n")
            elif line.startswith("<(", self.at):
                self.at += 1
                self.subshell()
                self.words.append("/dev/fd/63")
                self.script.opaque |= line.startswith("#", self.at)  # no comment, but more of that word
            elif char in "<>" or line.startswith("&>", self.at):
                self.redirection()
            elif char == "(":
                self.script.opaque |= bool(self.words) and self.words[-1] not in KEYWORDS
                self.subshell()
            elif char in _WORD_ENDS:
                self.separator(char)
            else:
                self.argument()
        self.end_command()

    def subshell(self) -> None:
        """From its opening parenthesis to past its closing one."""
        script = self.script
        if self.depth == _DEEPEST:
            script.opaque = True
            self.at = len(self.line)
            return
        is_arithmetic = self.line.startswith("((", self.at)
        inner = _Scanner(self.line, script, self.at + 1, self.depth + 1)
        self.add(OPEN, "(")
        inner.scan()
        self.add(CLOSE, ")")
        # Shells differ on where a document starts that is announced on one side of a parenthesis.
        if is_arithmetic or inner.at >= len(self.line) or inner.documents or self.documents:
            script.opaque = True
        self.at = inner.at + 1

    def add(self, words: Words, typed: str) -> None:
        self.script.commands.append(words)
        self.script.typed.append(typed)

    def end_command(self) -> None:
        index = len(self.script.commands)
        self.script.targets += [(index, target) for target in self.targets]
        if self.expands:
            self.script.expands.append(index)
        if self.words:
            self.add(tuple(self.words), self.line[self.first : self.last])
        self.words = []
        self.targets = []
        self.expands = False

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
        self.end_command()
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
            self.targets.append(target)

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
        braced = False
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
                parts.append(char)
                if char in "`$":
                    self.expansion(char, following)
                elif char == "{" and not quoted:
                    braced = True
        if quoted:
            self.script.opaque = True
        word = "".join(parts)
        if braced and _has_alternatives(word):
            self.expands = True
        return word

    def single_quoted(self) -> str:
        inside = self.skip_to("'")
        if self.at >= len(self.line):
            self.script.opaque = True
        self.at += 1
        return inside

    def expansion(self, char: str, following: str) -> None:
        pair = char + following
        if char == "`" or pair in ("$[", "$'", "$\\"):
            self.script.opaque = True
        if pair == "${" and not _is_plain_variable(self.line, self.at):
            self.script.opaque = True
        if pair == "$(":
            self.subshell()
        if char == "$" and following not in '"?|) ':
            self.expands = True


def _has_alternatives(word: str) -> bool:
    """`{a,b}` and `{1..3}` have; `{}` and git's `@{u}..` have not."""
    if "," in word:
        return True
    return any(".." in part.partition("}")[0] for part in word.split("{")[1:])


def _may_run_code(row: str) -> bool:
    return any(start in row for start in ("$(", "$[", "`")) or row.endswith("\\")


def _is_plain_variable(line: str, brace: int) -> bool:
    """Anything more between the braces has quoting rules of its own, and may run code."""
    name, closed, _ = line[brace + 1 : brace + 100].partition("}")
    return bool(closed) and name.isidentifier()


def split(line: str) -> Script:
    script = Script(commands=[], typed=[], fed=[], expands=[], targets=[])
    if len(line) > _LONGEST:
        script.opaque = True
        return script
    scanner = _Scanner(line, script)
    scanner.scan()
    while scanner.at < len(line):  # a parenthesis that closes nothing, as in `case`
        script.opaque = True
        scanner.at += 1
        scanner.scan()
    return script


def operands(arguments: Words) -> list[str]:
    return [word for word in arguments if word == "-" or not word.startswith("-")]


def has_flag(arguments: Words, short: str, long: Words = ()) -> bool:
    """One of these letters, or a flag that starts like one of `long`."""
    for word in arguments:
        if word.startswith(long):
            return True
        is_short = word.startswith("-") and not word.startswith("--")
        if is_short and not set(short).isdisjoint(word):
            return True
    return False
