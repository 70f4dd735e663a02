import click
import pytest

from continuity.cli.main import cli
from continuity.hook import write_targets


def test_the_switches_are_those_of_the_sealing_commands():
    context = click.Context(cli)
    flags = set()
    for name in ("handoff", "import", "done"):
        for option in cli.get_command(context, name).params:
            if getattr(option, "is_flag", False):
                flags.update(option.opts, option.secondary_opts)
    assert flags <= set(write_targets.SWITCHES)


@pytest.mark.parametrize("program", ["continuity", "uv run continuity", "python3 -m continuity", "X=1 continuity"])
def test_our_command_is_known_however_it_is_started(lines, program):
    bound = lines.agent("billing")
    assert "search" in bound.before("Bash", {"command": f"{program} handoff --json search --done 1"}).refusal
    answer = lines.agent().use("Bash", {"command": f"{program} state --line=billing"}, lambda: "ok")
    assert answer.notice


def test_speaking_of_our_command_is_not_running_it(lines):
    assert not lines.agent().shell("echo continuity state --line billing")
