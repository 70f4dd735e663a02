"""What the dialects share."""

import json
import shlex
import uuid
from typing import NamedTuple

from tests.harness.script import Read, Search, Shell

OUTPUT_TOKENS = 20
SUMMARY = "Some work was done."


class Reading(NamedTuple):
    kind: str
    conversation: str
    prompt: str
    new: list


def strings(value):
    """Every string in a decoded JSON value, but for the wire's own labels."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, dict):
        yield from strings([item for key, item in value.items() if key not in _LABELS])


_LABELS = {"tools", "type", "role", "id", "call_id", "tool_call_id", "tool_use_id", "cache_control"}


def text_of(value):
    return "\n".join(strings(value))


def since_reply(messages, is_reply):
    start = max((index + 1 for index, message in enumerate(messages) if is_reply(message)), default=0)
    return messages[start:]


def user_text(messages, wrappers):
    """The last text from the user that is not one of the host's own `wrappers`."""
    texts = strings([message for message in messages if message.get("role") == "user"])
    return ["", *(text for text in texts if not text.lstrip().startswith(wrappers))][-1].strip()


def shell_command(action):
    match action:
        case Shell(command):
            return command
        case Read(path):
            return shlex.join(["cat", "--", str(path)])
        case Search(pattern):
            return shlex.join(["grep", "-rnE", "--exclude-dir=.git", "--", pattern, "."])
    raise TypeError(f"not an action: {action!r}")


def new_id(prefix):
    return prefix + uuid.uuid4().hex


def named_events(events):
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
