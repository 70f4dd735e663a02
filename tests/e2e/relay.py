"""A project with our hooks on a real host, and a model that knows only what is in its requests."""

import json
import re

from tests.harness import Read, Say, Write
from tests.harness.sandbox import TIMEOUT


class Relay:
    def __init__(self, world, host, repo, *install, config="", name=None):
        self.world, self.host, self.repo = world, host, repo
        path = world.home / ".config/continuity/config.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"automation: {{delay: 0s}}\n{config}" if "automation" not in config else config)
        self.run("install", name or host.name, *install)
        host.trust(repo)
        host.trust_hooks(repo)

    def run(self, *arguments, cwd=None):
        return self.world.run("continuity", *arguments, cwd=cwd or self.repo).stdout

    def json(self, *arguments, cwd=None):
        return json.loads(self.run(*arguments, "--json", cwd=cwd))

    def open_line(self, name, *steps, constraints=""):
        text = f"## Goal\nGOAL-{name}\n## Constraints\n{constraints}\n## Next\n" + "".join(f"- {s}\n" for s in steps)
        self.world.run("continuity", "handoff", name, "-", cwd=self.repo, stdin=text)

    def prompt(self, name, cwd=None):
        return self.run("gen-prompt", name, cwd=cwd)

    def bundle(self, name):
        return self.repo / ".continuity/lines" / f"{name}.md"

    def line(self, name):
        return next(line for line in self.json("state")["lines"] if line["name"] == name)

    def statuses(self):
        self.world.wait_idle(TIMEOUT + 60)
        self.world.model.check()
        faults = self.repo / ".git/continuity/faults.log"
        assert not faults.exists(), faults.read_text()
        return [automation["status"] for automation in self.json("auto", "list")]


def shown(request):
    """The bundle's path, the goal and the open steps, as the hook delivered them."""
    state = request.text[request.text.index("[continuity] state of line") :]
    path = re.search(r"edit its draft: (.+?\.md)", state) or re.search(r"\[bundle\] (.+?\.md)", state)
    steps = re.findall(r"(?m)^\d+\. (.*)", re.search(r"Open steps:\n((\d+\. [\w-]+\n?)*)", state)[1])
    return path[1], re.search(r"Goal:\n(.*)", state)[1], steps


def step_file(request, tree):
    return Write(tree / f"{shown(request)[2][0]}.txt", "done\n")


def read_bundle(request):
    return Read(shown(request)[0])


def write_bundle(request, **options):
    path, goal, steps = shown(request)
    remaining = "".join(f"1. {step}\n" for step in steps[1:])
    return Write(path, f"## Goal\n{goal}\n\n## Next\n{remaining}\n## Done\n- {steps[0]}\n", **options)


def one_step(tree):
    """The turns of a session that does its first open step and hands off."""
    return [lambda request: step_file(request, tree), read_bundle, write_bundle, Say("Handed off.")]
