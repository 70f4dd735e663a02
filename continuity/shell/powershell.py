"""Splitting a PowerShell command line into its commands, those within expressions and script blocks too."""

from __future__ import annotations

import re

from continuity.structs import Struct

_LONGEST = 1 << 20
_DEEPEST = 20
_LONGEST_PATH = 260
_SINGLE_QUOTES = "'‘’‚‛"
_DOUBLE_QUOTES = '"“”„'
_QUOTES = _SINGLE_QUOTES + _DOUBLE_QUOTES
_DASHES = "-–—―"
_STATEMENT_ENDS = "\n;|&)}"
_WORD_ENDS = _STATEMENT_ENDS + "({,"
_CLOSERS = {"(": ")", "{": "}"}
# Brackets or another statement follow these.
_KEYWORDS = frozenset(
    """break catch continue do else elseif exit finally for foreach if in return throw try until
    while""".split()  # noqa: SIM905
)
_LOOKING_METHODS = frozenset(
    """abs adddays addhours addminutes ceiling combine compareto contains containskey endswith equals escape exists
    floor foreach format getbytecount getbytes getdirectoryname getencoding getenumerator getenvironmentvariable
    getextension getfilename getfilenamewithoutextension getfullpath getstring gettype indexof ismatch isnullorempty
    isnullorwhitespace join lastindexof match matches max min padleft padright readallbytes readalllines readalltext
    readlines replace round split startswith substring tochararray tolower tostring toupper trim trimend trimstart
    where""".split()  # noqa: SIM905
)
# Settings of the shell itself, which agents make before anything else.
_SETTING_ENCODINGS = ("[console]::outputencoding", "[console]::inputencoding")
_HARMLESS_VARIABLES = ("lang", "lc_all", "no_color", "pythonioencoding", "pythonutf8", "tz")

_SPACE = re.compile(r"(?:[^\S\n]|`\n)*+")
_NAME = re.compile(r"\w++")
_VARIABLE = re.compile(r"\$(?:\{([^}`\n]*+)\}|(\w++(?::\w++)?|[?$^]))")
_TYPE = re.compile(r"\[[A-Za-z][\w.]*+(?:\[\])?\]")
_NUMBER = re.compile(r"\d++(?:\.\d++)?(?:[kmgt]b)?(?![^\s.,;|)}\]+*/%-])(?![.-][^\W\d])", re.IGNORECASE)
_REDIRECTION = re.compile(r"[1-6*]?>(&[12]|>?)")
_HERE_START = re.compile(rf"@([{_QUOTES}])[^\S\n]*+\n")
_KEY = re.compile(r"(?:\w++|'[\w ]*+'|\"[\w ]*+\")[^\S\n]*+=")


class Word(Struct):
    values: list[str]  # several if commas join them
    is_parameter: bool = False
    expands: bool = False  # a variable or an expression may turn it into anything
    is_block: bool = False


class Command(Struct):
    words: list[Word]  # none if an expression's value is redirected
    targets: list[Word]


class Script(Struct):
    commands: list[Command]
    known: dict[str, str]  # the text that each variable was last given
    texts: list[str]  # the strings in its expressions
    opaque: bool = False  # it does something that `commands` does not show, or could not be read


class _Scanner:
    def __init__(self, line: str, script: Script, depth: int = 0) -> None:
        self.line = line
        self.script = script
        self.at = 0
        self.depth = depth
        self.expands = False  # of the word that is being read

    def char(self) -> str:
        """A line break stands for the end."""
        return self.line[self.at : self.at + 1] or "\n"

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.line, self.at)
        if found:
            self.at = found.end()
        return found

    def give_up(self) -> None:
        self.script.opaque = True
        self.at = len(self.line)

    def skip_past(self, end: str) -> str:
        start = self.at
        found = self.line.find(end, start)
        if found < 0:
            self.give_up()
            return self.line[start:]
        self.at = found + len(end)
        return self.line[start:found]

    def goes_on(self) -> bool:
        """Skips spaces and comments. Whether the statement has more."""
        self.take(_SPACE)
        while self.line.startswith("<#", self.at):
            self.at += 2
            self.skip_past("#>")
            self.take(_SPACE)
        if self.char() == "#":
            self.script.opaque |= self.line[self.at - 1] not in " \t\n;"  # it may be more of a word
            self.skip_past("\n")
            self.at -= 1
        return self.char() not in _STATEMENT_ENDS

    def statements(self, closer: str = "", is_table: bool = False) -> None:
        """To past `closer`."""
        is_piped = False
        while self.at < len(self.line):
            if self.goes_on():
                if is_table:
                    self.take(_KEY)
                self.statement(is_piped)
                is_piped = False
                continue
            char = self.char()
            self.at += 1
            if char == closer:
                return
            if char in "&|" and self.char() == char:
                self.at += 1
            elif char == "&":
                self.call()
            elif char == "|":
                is_piped = True
            elif char in ")}":
                self.script.opaque = True
        if closer:
            self.script.opaque = True

    def brackets(self) -> None:
        """From an opening one to past its closing one."""
        if self.depth == _DEEPEST:
            self.give_up()
            return
        is_table = self.line.endswith("@{", 0, self.at + 1)
        closer = _CLOSERS[self.char()]
        self.at += 1
        self.depth += 1
        self.statements(closer, is_table)
        self.depth -= 1
        self.expands = True

    def call(self) -> None:
        """What follows the call operator."""
        if not self.goes_on():
            return
        if self.char() == "{":
            self.expression()
        else:
            self.command()

    def statement(self, is_piped: bool) -> None:
        """Or only its start: after a keyword or a block, what is left is read as another."""
        if not self.goes_on():
            return
        name = _NAME.match(self.line, self.at)
        if name and not is_piped and self.is_keyword(name):
            self.at = name.end()
        elif self.line.startswith((". ", ".\t"), self.at):
            self.at += 1
            self.call()
        elif self.char() in "$([@{!,+" + _QUOTES + _DASHES or _NUMBER.match(self.line, self.at):
            self.expression()
        else:
            self.command()

    def is_keyword(self, name: re.Match[str]) -> bool:
        following = self.line[name.end() : name.end() + 1]
        return name[0].lower() in _KEYWORDS and (following.isspace() or following in _WORD_ENDS)

    def command(self) -> None:
        command = Command(words=[], targets=[])
        while self.goes_on():
            if self.redirection(command):
                continue
            word = self.word()
            if word.values == ["--%"]:  # the rest is read by other rules
                self.script.opaque = True
            command.words.append(word)
        self.script.commands.append(command)

    def redirection(self, command: Command) -> bool:
        found = self.take(_REDIRECTION)
        if not found:
            return False
        if found[1].startswith("&"):
            return True
        if not self.goes_on():
            self.script.opaque = True
            return True
        target = self.word()
        if target.values[0].lower() not in ("$null", "nul", "/dev/null"):
            command.targets.append(target)
        return True

    def word(self) -> Word:
        first = self.char()
        word = Word(values=[], is_parameter=first in _DASHES, is_block=first == "{")
        while True:
            self.expands = False
            word.values.append(self.value())
            word.expands |= self.expands
            if not self.goes_on() or self.char() != ",":
                return word
            self.at += 1
            if not self.goes_on():
                return word

    def value(self) -> str:
        char = self.char()
        if char in _QUOTES or _HERE_START.match(self.line, self.at):
            text = self.string()
        elif char in _CLOSERS or self.line.startswith(("@(", "@{", "$("), self.at):
            text = self.bracketed()
        else:
            return self.bare()
        self.members()
        return text

    def bracketed(self) -> str:
        """What it comes to cannot be told."""
        if self.char() not in _CLOSERS:
            self.at += 1
        self.brackets()
        return "$_"

    def bare(self) -> str:
        parts = []
        is_parameter = self.char() in _DASHES
        if self.char() == "@":  # a table of parameters
            self.expands = True
        while not (self.char().isspace() or self.char() in _WORD_ENDS):
            char = self.char()
            if char in _QUOTES:
                parts.append(self.string())
            elif char == "$":
                parts.append(self.variable())
                parts.append(self.members())
            elif char == "`":
                parts.append(self.escaped())
                self.script.opaque |= is_parameter or parts[-1].isspace()  # then it may escape nothing
            elif char == ">" and self.expands:  # it ends a variable
                break
            else:
                self.script.opaque |= char == ">"  # and a few other words
                parts.append(char)
                self.at += 1
        return "".join(parts)

    def escaped(self) -> str:
        char = self.line[self.at + 1 : self.at + 2]
        self.at += 2
        return {"n": "\n", "r": "\r", "t": "\t"}.get(char, char)

    def variable(self) -> str:
        """Spelt so that `places` can fill in what the environment holds."""
        if self.line.startswith("$(", self.at):
            return self.bracketed()
        found = self.take(_VARIABLE)
        if not found:
            self.at += 1
            return "$"
        self.expands = True
        name = found[1] or found[2] or ""
        if name.lower().startswith("env:"):
            return "${" + name[4:] + "}"
        return self.script.known.get(name.lower(), found[0])

    def members(self) -> str:
        """Properties, and calls of methods."""
        start = self.at
        while self.line.startswith((".", "::"), self.at):
            name = _NAME.match(self.line, self.at + 1 + (self.char() == ":"))
            if not name:
                self.script.opaque |= self.line.startswith(("$", "(", *_QUOTES), self.at + 1)  # a computed name
                break
            self.at = name.end()
            self.expands = True
            if self.char() in _CLOSERS:
                self.method(name[0].lower(), start)
        return self.line[start : self.at][:200]

    def method(self, name: str, owner_ends: int) -> None:
        makes_an_encoding = name == "new" and self.line.endswith("Encoding]", 0, owner_ends)
        takes_a_member = name == "foreach" and not self.line.startswith(("{", "({"), self.at)
        texts = self.script.texts
        before = len(texts)
        self.brackets()
        if takes_a_member or not (name in _LOOKING_METHODS or makes_an_encoding):
            # As a command that is not known, with the text that it is given.
            words = [Word(values=[text]) for text in (f"{name}()", *texts[before : before + 2])]
            self.script.commands.append(Command(words=words, targets=[]))

    def string(self) -> str:
        here = self.take(_HERE_START)
        if here:
            return self.here_string(here[1])
        quotes = _DOUBLE_QUOTES
        if self.char() in _SINGLE_QUOTES:
            quotes = _SINGLE_QUOTES
        self.at += 1
        return self.inside(quotes)

    def inside(self, quotes: str) -> str:
        """To past the closing quote; with no `quotes`, to the end."""
        parts: list[str] = []
        while self.at < len(self.line):
            char = self.char()
            if char in quotes:
                self.at += 1
                if self.char() not in quotes:
                    return "".join(parts)
                char = self.char()
            if char == "$" and quotes != _SINGLE_QUOTES:
                parts.append(self.variable())
            elif char == "`" and quotes != _SINGLE_QUOTES:
                parts.append(self.escaped())
            else:
                parts.append(char)
                self.at += 1
        self.script.opaque |= bool(quotes)
        return "".join(parts)

    def here_string(self, quote: str) -> str:
        quotes = _DOUBLE_QUOTES
        if quote in _SINGLE_QUOTES:
            quotes = _SINGLE_QUOTES
        end = re.compile(f"\n[{quotes}]@").search(self.line, self.at - 1)
        if not end:
            self.give_up()
            return ""
        text = self.line[self.at : end.start()]
        self.at = end.end()
        if quotes == _SINGLE_QUOTES:
            return text
        inner = _Scanner(text + "\n", self.script, self.depth)
        text = inner.inside("")
        self.expands |= inner.expands
        return text

    def expression(self) -> None:
        """Up to its end, or to where a statement starts within it."""
        start = self.at
        redirected = Command(words=[], targets=[])
        while self.goes_on():
            char = self.char()
            if self.redirection(redirected):
                continue
            if char == "=":
                self.assignment(self.line[start : self.at])
                break
            if not self.operand():
                break
        if redirected.targets:
            self.script.commands.append(redirected)

    def operand(self) -> bool:
        """Or an operator. False at a bare word, which is a keyword or a command."""
        char = self.char()
        if char in _QUOTES or _HERE_START.match(self.line, self.at):
            self.script.texts.append(self.string())
        elif char == "$":
            self.script.texts.append(self.variable())
        elif char in _CLOSERS:
            self.brackets()
        elif char in _DASHES:
            self.at += 1
            self.take(_NAME)
        elif self.take(_TYPE) or self.take(_NUMBER):
            pass
        elif self.line.startswith("..", self.at):
            self.at += 2
        elif char in "@!,+*/%[]?":
            self.at += 1
        else:
            return False
        self.members()
        return True

    def assignment(self, target: str) -> None:
        """Only a plain variable is sure to be no file, and to steer no program."""
        self.at += 1
        target = target.rstrip("+-*/ \t").lower().replace("[system.", "[")
        name = target.removeprefix("$")
        is_plain = target.startswith("$") and name.isidentifier() and not name.startswith("psdefault")
        if not (is_plain or target in _SETTING_ENCODINGS or name.removeprefix("env:") in _HARMLESS_VARIABLES):
            self.script.opaque = True
        self.script.known.pop(name, None)
        if self.goes_on() and self.char() in _QUOTES:
            self.script.known[name] = self.string()[:_LONGEST_PATH]
            self.members()


def split(line: str) -> Script:
    script = Script(commands=[], known={"pwd": ".", "home": "~"}, texts=[])
    if len(line) > _LONGEST:
        script.opaque = True
        return script
    line = line.replace("\r\n", "\n").replace("\r", "\n")
    _Scanner(line + "\n", script).statements()
    return script
