"""What commands print: JSON for scripts, harmless text for terminals. Credentials are masked in both."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import click

from continuity.errors import Refused
from continuity.rules import secrets
from continuity.system import streams
from continuity.text import harmless

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "name": "cyan"}
_LONGEST_HELD = 1 << 16

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def json_wanted() -> bool:
    """From the raw arguments, since parsing them may be what failed."""
    arguments = [*sys.argv[1:], "--"]
    return "--json" in arguments[: arguments.index("--")]


def report(data: object, text: str, as_json: bool) -> None:
    if as_json:
        print_json(data)
    elif text:
        say(text)


def print_json(data: object) -> None:
    # JSON escapes C0 controls itself; this leaves the rest to be escaped, as `\uXXXX`, which is JSON too.
    text = json.dumps(_masked(data), ensure_ascii=streams.may_be_recoded(), indent=2)
    click.echo(harmless(text))


def _masked(data: object) -> object:
    """Value by value, so that a mask never cuts an escape in two."""
    if isinstance(data, str):
        return secrets.mask(data)
    if isinstance(data, dict):
        return {_masked(key): _masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_masked(item) for item in data]
    return data


def say(text: str) -> None:
    painted(harmless(text))


def painted(text: str) -> None:
    """Text whose parts were made harmless before they were coloured."""
    click.echo(secrets.mask(text))


def warn(text: str) -> None:
    click.echo(secrets.mask(harmless(text)), err=True)


def refusal(error: Refused) -> None:
    if json_wanted():
        print_json({"status": "refused", "reason": error.reason, "message": error.message})
    else:
        warn(f"continuity: {error.message}")


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painter() -> Callable[[str, str], str]:
    """It takes text, and one of: label, name, good, warn, bad, dim."""
    coloured = in_colour()

    def paint(text: str, style: str) -> str:
        if not coloured:
            return text
        if style == "label":
            return click.style(text, bold=True)
        if style == "dim":
            return click.style(text, dim=True)
        return click.style(text, fg=_COLOURS.get(style))

    return paint


def document(text: str) -> None:
    """Byte for byte when it is going to a file or a pipe."""
    text = secrets.mask(text)
    if sys.stdout.isatty():
        click.echo(harmless(text), nl=False)
    elif streams.passes_bytes_on():
        click.echo(text.encode("utf-8", "replace"), nl=False)
    else:
        click.echo(text, nl=False)


def patch(data: bytes) -> None:
    """The user's own files, as `git diff` would give them. Only on a terminal are they changed for showing."""
    if sys.stdout.isatty() or not streams.passes_bytes_on():
        document(data.decode("utf-8", "replace"))
    else:
        click.echo(data, nl=False)


@contextmanager
def masked_lines(stream: TextIO) -> Iterator[Callable[[str], None]]:
    """For a command's output as it comes. A line is held until it is whole: half a key has no known shape."""
    held = ""

    def write(text: str) -> None:
        nonlocal held
        held += text
        whole = held.rfind("\n") + 1
        if len(held) > _LONGEST_HELD:
            whole = len(held)
        click.echo(secrets.mask(held[:whole]), stream, nl=False)
        held = held[whole:]

    try:
        yield write
    finally:
        click.echo(secrets.mask(held), stream, nl=False)
