"""Commands that run another, which stands among their arguments."""

from __future__ import annotations

from continuity.shell.posix import CLOSE, OPEN, Step, Words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.shell.classify import Dialect

_POWERSHELL_SWITCHES = ("-nologo", "-noninteractive", "-noprofile")
# Of each, the flags that stand alone, and the letters of those that take a value.
_OPTIONS = {
    "command": ((), ""),
    "env": (("-i",), "u"),
    "nice": ((), "n"),
    "nohup": ((), ""),
    "timeout": (("--foreground", "--preserve-status"), "ks"),
    "xargs": (("-0", "-r", "-r0", "-0r", "-t", "--no-run-if-empty", "--null"), "adILnP"),
}


def script_of(step: Step) -> tuple[str, Dialect]:
    """What `sh -c` or `pwsh -Command` is given, if that is certain."""
    match step.words:
        case ("bash" | "sh" | "zsh", "-c" | "-lc" | "-ec", script, *_) if not step.expands:
            return script, "posix"
        case ("powershell" | "pwsh", *options, "-c" | "-Command" | "-command", script) if not step.expands:
            if all(option.lower() in _POWERSHELL_SWITCHES for option in options):
                return script, "powershell"
    return "", "posix"


def parts_of(step: Step) -> list[Step]:
    """The steps that it comes to; none if that cannot be told."""
    name = step.words[0]
    if name == "find":
        return _parts_of_find(step)
    if name not in _OPTIONS:
        return []
    if step.words[:2] in (("env", "-C"), ("env", "--chdir")) and len(step.words) > 3:
        return _in_folder(step, step.words[2], ("env", *step.words[3:]))
    words = _after_options(step.words)
    if name == "timeout":
        words = words[1:]
    if name == "xargs" and len(step.words) == 1:
        words = ("echo",)
    if not words:
        return []
    inner = Step(words=words, targets=step.targets, expands=step.expands)
    if name == "xargs":  # it adds arguments, which may be anything
        inner.words += ("$@",)
        inner.expands = True
    if name == "nohup":  # it may write `nohup.out`
        return [inner, Step(words=(), targets=[], expands=False)]
    return [inner]


def _after_options(words: Words) -> Words:
    switches, letters = _OPTIONS[words[0]]
    at = 1
    while at < len(words) and words[at].startswith("-"):
        flag = words[at]
        if flag in switches:
            at += 1
        elif len(flag) < 2 or flag[1] not in letters:
            return ()
        elif len(flag) == 2:
            at += 2
        else:
            at += 1
    return words[at:]


def _in_folder(step: Step, folder: str, words: Words) -> list[Step]:
    parts = [Step(words=each, targets=[], expands=step.expands) for each in (OPEN, ("cd", folder), words, CLOSE)]
    parts[0].targets = step.targets
    return parts


def _parts_of_find(step: Step) -> list[Step]:
    """The search, and each command that it runs. There `{}` is any number of files, as a shell's `folder/*` is."""
    found = f"{step.words[1]}/*"
    if found.startswith(("-", "(", "!")):
        found = "./*"
    own = []
    commands = []
    rest = iter(step.words)
    for word in rest:
        if word not in ("-exec", "-execdir"):
            own.append(word)
            continue
        command: list[str] = []
        for each in rest:
            if each == ";" or (each == "+" and command[-1:] == [found]):
                break
            command.append(each.replace("{}", found))
        commands.append(Step(words=tuple(command), targets=[], expands=step.expands))
    if not commands:
        return []
    return [Step(words=tuple(own), targets=step.targets, expands=step.expands), *commands]
