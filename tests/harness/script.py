"""What a script for the model is given, and what it may answer, in the same terms for every host."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Request:
    host: str
    kind: str  # "turn" goes to the script; "compaction" and "side" (titles, routing) are answered for it.
    conversation: str  # One for each session and each subagent. It lasts through compaction.
    turn: int  # How many replies the script has given in this conversation. An HttpError is not a reply.
    prompt: str  # The conversation's first prompt, without what the host or a hook put around it.
    new: str = field(repr=False)  # The text since the model's last reply: tool results, hook feedback, prompts.
    text: str = field(repr=False)  # All the text: system prompt and history, but no tool definitions.
    body: dict = field(repr=False)


@dataclass
class Action:
    _: KW_ONLY
    context: int | None = None  # The context size to report. It then stays, until a compaction.


@dataclass
class Say(Action):
    text: str


@dataclass
class Shell(Action):
    command: str


@dataclass
class Write(Action):
    """CodeBuddy refuses to overwrite a file that the model has not read."""

    path: str | Path
    content: str


@dataclass
class Read(Action):
    """A shell command on Codex, which has no tool for it."""

    path: str | Path


@dataclass
class Search(Action):
    """A shell command on Claude Code and Codex, which have no tool for it."""

    pattern: str


@dataclass
class Tool(Action):
    """A call in the host's own terms. On Codex, text `arguments` make a free-form call, and "a.b" a namespaced one."""

    name: str
    arguments: dict | str


@dataclass
class Parallel(Action):
    actions: list[Action]


@dataclass
class HttpError:
    """`kind` is "usage_limit", "overflow" or "server"; each host gets its own provider's words for it."""

    status: int
    kind: str = "server"
    error: dict | None = None  # The provider's error object, in place of the one for `kind`.
    headers: dict = field(default_factory=dict)


def turns(*steps):
    """A script that plays `steps` in each conversation, then says "Done.". A step is an action or a script."""

    def script(request):
        step = steps[request.turn] if request.turn < len(steps) else Say("Done.")
        return step(request) if callable(step) else step

    return script


def conversations(*lists):
    """A script that plays the first list of steps in the first conversation to arrive, the second in the second..."""
    order = {}

    def script(request):
        index = order.setdefault(request.conversation, len(order))
        assert index < len(lists), f"one conversation too many: {request}"
        return turns(*lists[index])(request)

    return script
