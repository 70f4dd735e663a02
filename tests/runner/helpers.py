import json
import os
import signal

from continuity.system import process
from tests.support import wait_for


def configure(project, settings="", more=""):
    project.user_config(f"automation: {{delay: 0s, {settings}}}\n{more}")


def run(project, behaviour, *options):
    project.stub_host(behaviour)
    project.run("auto", "add", "billing", *options)
    return project.settled()


def script(project, *acts):
    """What each hop does in turn; the last serves for the rest. A string is a shell script that closes its step."""
    entries = [{"sh": act} if isinstance(act, str) else act for act in acts]
    project.write(project.home / "acts", json.dumps(entries))
    project.stub_host("acts")


def reported(project, *arguments, code=0):
    """The hops in the report of a `run`."""
    report = project.json("run", *arguments, code=code)
    project.settled()
    return [hop for line in report["lines"] for hop in line["hops"]]


def column(hops, key):
    return [hop[key] for hop in hops]


def statuses(automations):
    return [automation["status"] for automation in automations]


def hanging_hop(project, until_done=True):
    """A hop that has done its step, and waits for a child."""
    project.stub_host("hang")
    project.run("auto", "add", "billing", *["--until-done"] * until_done)
    child = process.identify(wait_for(lambda: project.journal("child"))[0]["child"])
    wait_for(lambda: child in project.rows("automations")[0].get("children", []))
    return project.rows("automations")[0], child


def held_hop(project, *options):
    """A hop that has its state, and does its step once ~/go exists."""
    project.stub_host("held")
    project.run("auto", "add", "billing", *options)
    wait_for(lambda: project.journal("given"))
    return project.rows("automations")[0]


def kill(identity):
    os.kill(identity["pid"], signal.SIGKILL)
    wait_for(lambda: not process.is_alive(identity))
