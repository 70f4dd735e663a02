from __future__ import annotations

import click

from continuity import hosts
from continuity.cli import common, output
from continuity.errors import Refused
from continuity.ops.automations import commands, display, report, status
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.store.rows import Automation
from continuity.text import one_line, pad, width


@click.group()
def auto() -> None:
    """Start fresh sessions on a line, and see how they went.

    \b
    Example:
      continuity auto add billing --until-done
    """


@auto.command()
@common.line_argument
@click.option("--host", type=click.Choice(hosts.NAMES), help="Default: the one that last worked on the line.")
@click.option("--in", "delay", metavar="DURATION", default="0", callback=common.duration, help="Start after this long.")
@click.option("--until-done", is_flag=True, help="Go on, one fresh session a step, while steps remain.")
@output.json_option
def add(line: str, host: str | None, delay: float, until_done: bool, as_json: bool) -> None:
    """Start an unattended session on a line.

    \b
    Example:
      continuity auto add billing --host codex --in 2h --until-done
    """
    from continuity.ops.install import guarded_hosts

    project = common.project_of_person().with_valid_config()
    name = in_force.resolve(project, line)
    installed = guarded_hosts(project.store)
    host = host or commands.default_host(project, name, installed)
    if host not in installed:
        raise Refused(
            "no_hooks", f"Without our hooks nothing would guard that session. Run `continuity install {host}`."
        )
    automation = commands.add(project, name, host, delay, until_done)
    if automation.status == "refused":
        raise Refused("brake", f"No session starts: {automation.reason}.")
    rows, limits = [_table([automation])], display.limits(project.config)
    if automation.status == "manual":
        rows.append(f"Start it yourself: {display.start_command(project, automation)}")
    else:
        rows += [limits, *_permissions(project, automation)]
        rows.append(
            f"Follow it with `continuity auto show {automation.id}`; `continuity auto cancel {automation.id}` stops it."
        )
    output.report(display.as_json(automation) | {"limits": limits}, "\n".join(rows), as_json)


def _permissions(project: Project, automation: Automation) -> list[str]:
    host, bundle = hosts.load(automation.host), in_force.load(project, automation.line).bundle
    if automation.launcher != "headless" or project.host_settings(automation.host)["args"]:
        return []
    allow = host.how_to_allow(bundle.verify if bundle else "")
    return [f"It runs in the mode {host.TRAITS.edit_modes[0]}. Unless you have allowed its check: {allow}"]


def _table(found: list[Automation]) -> str:
    columns = max((width(automation.line) for automation in found), default=0)
    return "\n".join(
        f"{item.id}  {pad(item.line, columns)}  {item.host:<9}  {one_line(display.headline(item), 300)}"
        for item in found
    )


def _report(project: Project, found: list[Automation], nothing: str, as_json: bool) -> None:
    found = display.redacted(project, found)
    output.report(list(map(display.as_json, found)), _table(found) or nothing, as_json)


@auto.command("list")
@output.json_option
def list_(as_json: bool) -> None:
    """List recent automations, oldest first.

    \b
    Example:
      continuity auto list
    """
    project = common.project_of_reader()
    _report(project, status.recent(project), "No automations.", as_json)


@auto.command()
@click.argument("automation_id", metavar="ID")
@output.json_option
def show(automation_id: str, as_json: bool) -> None:
    """Say what ran, what it changed, and why it stopped.

    \b
    Example:
      continuity auto show 3f2a91c0
    """
    project = common.project_of_reader()
    automation = commands.find(project, automation_id)
    links = display.redacted(project, status.chain_of(project, automation.id))
    facts = report.details(project, automation.id, links)
    output.report(facts, report.text(facts, links), as_json)


@auto.command()
@click.argument("automation_id", metavar="[ID]", required=False)
@click.option("--all", "everything", is_flag=True, help="Every automation of this store.")
@output.json_option
def cancel(automation_id: str | None, everything: bool, as_json: bool) -> None:
    """Cancel an automation, and stop its hop if it is running.

    Given an earlier hop of a chain, it stops the chain.

    \b
    Example:
      continuity auto cancel --all
    """
    if everything == (automation_id is not None):
        raise click.UsageError("Give an ID from `continuity auto list`, or --all.")
    project = common.project()
    if automation_id is None:
        cancelled = commands.cancel_all(project)
    else:
        cancelled = commands.cancel(project, commands.find(project, automation_id).id)
    _report(project, cancelled, "Nothing was waiting or running.", as_json)


@auto.command()
@output.json_option
def resume(as_json: bool) -> None:
    """Start missed and failed automations again.

    \b
    Example:
      continuity auto resume
    """
    project = common.project_of_person().with_valid_config()
    _report(project, commands.resume(project), "Nothing was missed or failed.", as_json)
