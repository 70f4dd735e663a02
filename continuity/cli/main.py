"""The `continuity` command: loads the one subcommand that is asked for, and turns failures into exit codes."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from continuity import __version__
from continuity.cli import output
from continuity.errors import Refused
from continuity.rules import secrets
from continuity.store import paths, sqlite
from continuity.system import streams

# Each command's module, in the order of a day's use.
_COMMANDS = {
    "install": "install",
    "handoff": "handoff",
    "start": "start",
    "run": "run",
    "state": "state",
    "gen-prompt": "prompt",
    "note": "note",
    "watch": "watch",
    "report": "report",
    "answer": "answer",
    "done": "done",
    "log": "log",
    "import": "importing",
    "rename": "line",
    "remove": "line",
    "lock": "lock",
    "auto": "auto",
    "audit": "audit",
    "doctor": "doctor",
    "statusline": "statusline",
    "init": "init",
    "uninstall": "install",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            return None
        module = __import__(f"continuity.cli.{_COMMANDS[name]}", fromlist=["_"])
        commands = [item for item in vars(module).values() if isinstance(item, click.Command)]
        return next(command for command in commands if command.name == name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _usage_as_json(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _usage_as_json(ctx):
            return super().invoke(ctx)


@contextmanager
def _usage_as_json(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        if not output.json_wanted():
            if secrets.find(error.format_message()):  # click prints it, and may quote an argument
                raise click.UsageError(secrets.mask(error.format_message()), error.ctx) from None
            raise
        command = (error.ctx or ctx).command_path
        raise Refused("usage", f"{error.format_message()} See `{command} --help`.", error.exit_code) from None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-C", "folder", type=click.Path(exists=True, file_okay=False), metavar="DIR", help="Run as if in DIR.")
@click.version_option(__version__, prog_name="continuity", message="%(prog)s %(version)s")
def cli(folder: str | None) -> None:
    """Pass long coding-agent work from one session to the next.

    \b
    Example:
      continuity install claude
      continuity handoff billing --goal "Round VAT per item" --next "Round in vat.total"
      continuity run billing --verify "pytest -q" --worktree
      continuity done billing --merge
    """
    if folder:
        os.chdir(folder)
    store = paths.find(os.curdir)
    if store and store.former_records():
        from continuity.ops import migration

        migration.bring_up_to_date(store)


def run() -> None:
    _restart_in_utf8()
    streams.prepare()
    try:
        cli.main(prog_name="continuity", windows_expand_args=False)
    except Exception as error:
        refusal = _as_refusal(error)
        output.refusal(refusal)
        sys.exit(refusal.exit_code)


def _restart_in_utf8() -> None:
    """Under a locale such as GBK, Python would misread the arguments and misspell the names of files."""
    if sys.getfilesystemencoding() != "utf-8" and os.path.exists("/proc/self/cmdline"):
        with open("/proc/self/cmdline", "rb") as file:  # `sys.argv` cannot always be turned back into its bytes
            arguments = file.read().split(b"\0")[1:-1]
        os.execv(sys.executable, [os.fsencode(sys.executable), b"-Xutf8", *arguments])


def _redacted(error: Refused) -> Refused:
    from continuity.ops.project import open_project
    from continuity.ops.redaction import Redactor

    try:
        return Redactor(open_project(os.getcwd())).refusal("", error)
    except (Refused, OSError):  # no store, so no notes
        return error


def _as_refusal(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return _redacted(error)
    if isinstance(error, sqlite.Error):
        from continuity.store.database import explain

        return explain(error)
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        advice = "In an agent's sandbox, `continuity handoff LINE --note TEXT` and edits to the bundle's draft work."
        return Refused("cannot_write", f"{error.filename} is read-only from here. {advice}")
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        if error.filename:
            cause = f"{error.filename}: {cause}"
        return Refused("io_error", f"{cause}. Mend that and run the command again.")
    from continuity.store import faults

    message = f"This is a fault in continuity: {type(error).__name__}: {error}."
    store = paths.find(os.curdir)
    if store:
        faults.record(store, "command", error)
        message += f" The details are in {faults.path(store)}."
    return Refused("internal_error", message)
