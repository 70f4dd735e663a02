"""What the hosts' `launching` modules share."""

from __future__ import annotations

from continuity.hosts.transcript import records_in
from continuity.hosts.values import Launch, Outcome
from continuity.structs import Json

_LONGEST_ERROR = 300
_LIMIT_WORDS = ("rate_limit", "rate limit", "usage_limit", "usage limit", "overloaded", "resource_exhausted", "quota")
LIMIT_STATUSES = (429, 503, 529)


def option(flag: str, value: str) -> list[str]:
    """One word, so that a value can never be read as another flag."""
    if not value:
        return []
    return [f"{flag}={value}"]


def model_and_mode(launch: Launch, mode_flag: str) -> list[str]:
    return option("--model", launch.model) + option(mode_flag, launch.mode)


def records(output: str) -> list[Json]:
    """The stream's records. Warnings lie between them, and the first may be cut."""
    found = []
    for line in output.encode("utf-8", "replace").split(b"\n"):
        found += records_in(line)
    return found


def last_of(stream: list[Json], kind: str) -> Json:
    for record in reversed(stream):
        if record.get("type") == kind:
            return record
    return {}


def last_plain_line(output: str) -> str:
    """What a host said as it died. A record is no such thing: it may hold the model's words."""
    line = output.strip().rpartition("\n")[2]
    if line.startswith("{") or line.endswith("}"):
        return ""
    return line


def failed(error: str, limited: bool) -> Outcome:
    return Outcome(error=error[:_LONGEST_ERROR], limited=limited)


def says_limit(error: str) -> bool:
    """Only for a host's own errors: a model may say anything."""
    folded = error.lower()
    if any(words in folded for words in _LIMIT_WORDS):
        return True
    words = {word.strip(":(),") for word in folded.split()}
    return any(str(status) in words for status in LIMIT_STATUSES)


def use_a_script(construct: str) -> str:
    return (
        f"move the check into a script, as this host's narrow rules allow no {construct}, "
        "and name that with `continuity handoff LINE --verify`; `continuity auto add` then prints its rule"
    )
