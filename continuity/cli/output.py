"""What commands print: JSON for scripts, harmless text for terminals."""

from __future__ import annotations

import json
import os
import sys

import click

from continuity.errors import Refused
from continuity.text import harmless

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
    click.echo(harmless(json.dumps(data, ensure_ascii=False, indent=2)))


def say(text: str) -> None:
    click.echo(harmless(text))


def warn(text: str) -> None:
    click.echo(harmless(text), err=True)


def refusal(error: Refused) -> None:
    if json_wanted():
        print_json({"status": "refused", "reason": error.reason, "message": error.message})
    else:
        warn(f"continuity: {error.message}")


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def document(text: str) -> None:
    """Byte for byte when it is going to a file or a pipe."""
    click.echo(harmless(text) if sys.stdout.isatty() else text.encode("utf-8", "replace"), nl=False)
