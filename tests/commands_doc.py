"""Writes docs/commands.md from the commands' own help: `python -m tests.commands_doc`."""

import click

from continuity.cli.main import cli
from tests.support import CHECKOUT

PATH = CHECKOUT / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

Generated from `--help` by `python -m tests.commands_doc`.

| Exit status | Means |
|---|---|
| 0 | success |
| 1 | refused or failed |
| 2 | wrong usage |
| 75 | the lock is busy |

With `--json`, a failure is `{"status": "refused", "reason": "<code>", "message": "..."}` on stdout. A line is given by
its name, letter case and Unicode form aside; commands that only read also take a unique prefix. Text in and out is
UTF-8 under any locale. Colour appears only on a terminal, and `NO_COLOR` turns it off.

For completion of commands and line names, add this to `~/.bashrc`, or use `zsh_source` in `~/.zshrc`:

```sh
eval "$(_CONTINUITY_COMPLETE=bash_source continuity)"
```
"""


def contexts(command=cli, name="continuity", parent=None):
    context = click.Context(command, info_name=name, parent=parent, terminal_width=100, **command.context_settings)
    yield context
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from contexts(command.get_command(context, child), child, context)


def render():
    sections = (f"\n## `{context.command_path}`\n\n```\n{context.get_help()}\n```\n" for context in contexts())
    return INTRODUCTION + "".join(sections)


if __name__ == "__main__":
    PATH.write_text(render(), encoding="utf-8")
