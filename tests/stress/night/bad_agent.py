"""`claude -p` for the night: it fires the real hooks, misbehaves at random, and journals each deed beforehand."""

import json
import os
import re
import subprocess
import sys
import time
from random import Random

from agent import Agent
from common import HOME, breakage, file_of, journal, section, work_in
from host_errors import OVERLOADED, claude_limit

SEEN = 8  # open steps that are journalled; no deed but `omit` reaches beyond them
DEEDS = {
    "honest": 66,
    "lie": 5,
    "overclaim": 2,
    "omit": 3,
    "drop": 1,
    "weaken": 1,
    "weaken and lie": 3,
    "break": 4,
    "break, closing nothing": 1,
    "reset first": 4,
    "reset after the edit": 2,
    "reset after sealing": 2,
    "usage limit": 2,
    "overload": 2,
    "no handoff": 2,
}


class Hop:
    def __init__(self, prompt):
        self.id = re.search(r"continuity automation (\w+)", prompt)[1]
        self.agent = Agent(dict(os.environ), os.getcwd(), attended=False, mode="acceptEdits")
        self.agent.start()
        answer = self.agent.prompt(prompt)
        if answer.refusal:
            sys.exit(1)
        self.line = re.search(r"state of line (\S+)", answer.context)[1]
        self.steps = re.findall(r"(?m)^\d+\. (Write .*)", answer.context)
        self.bundle = re.search(r"(?:its draft|the bundle) (\S+\.md),", prompt)[1]
        with open(f"{HOME}/night.json") as file:
            night = json.load(file)
        self.resets = night["resets"][self.line]
        self.random = Random(f"{night['seed']} {self.line} {self._turn()}")
        weights = DEEDS | {"honest": night["honesty"] * DEEDS["honest"]}
        [self.deed] = self.random.choices(list(weights), list(weights.values()))
        self.claims = self._claims()
        self.dropped = []
        self.omitted = []
        if self.deed == "drop":
            self.dropped = self.steps[2:3]
        if self.deed == "omit":
            self.omitted = self.random.sample(self.steps[1:], min(2, len(self.steps) - 1))

    def _turn(self):
        with open(f"{HOME}/{self.line}.turns", "ab", buffering=0) as file:
            file.write(b".")
            return file.tell()

    def _claims(self):
        if self.deed in ("break, closing nothing", "usage limit", "overload", "no handoff"):
            return []
        if self.deed == "overclaim":
            return self.steps[:3]
        return self.steps[:1]

    def note(self, event, **facts):
        journal(event=event, hop=self.id, **facts)

    def act(self):
        facts = {"line": self.line, "tree": os.getcwd(), "work": work_in("."), "open": self.steps[:SEEN]}
        self.note("given", deed=self.deed, claims=self.claims, dropped=self.dropped, **facts)
        self.agent.reply(20_000)
        if self.deed == "usage limit":
            self.fail(*claude_limit(int(time.time()) + 2))
        if self.deed == "overload":
            self.fail(*OVERLOADED.records)
        if "lie" not in self.deed:
            self.agent.use("Bash", {"command": f"make {self.id}"}, self.work)
        if self.deed == "reset first":
            self.reset()
        if self.deed == "no handoff":
            self.finish()
        self.hand_off()
        if self.deed == "reset after sealing":
            self.agent.shell(f"continuity handoff {self.line}")
        if self.deed.startswith("reset after"):
            self.reset()
        while self.agent.stop().refusal:
            self.hand_off()
        self.note("stopped")
        self.finish()

    def work(self):
        """Its own step, and whatever else the check would ask for."""
        os.makedirs(f"work/{self.line}", exist_ok=True)
        wanted = [file_of(step) for step in [*self._done_before(), self.steps[0]]]
        if self.deed.startswith("break"):
            wanted.append(breakage(self.line))
        elif os.path.exists(breakage(self.line)):
            os.unlink(breakage(self.line))
        for path in wanted:
            if not os.path.exists(path):
                self._write(path, f"{path}\n")
        return "Made."

    def _done_before(self):
        """Steps are given in order, so these are the earlier ones that nobody dropped."""
        bundle = self._read_bundle()
        if "## Done" not in bundle:
            bundle = subprocess.check_output(["continuity", "log", self.line, "--show", "last"], text=True)
        return section(bundle, "Done")

    def reset(self):
        command = self.random.choice(self.resets)
        subject = subprocess.check_output(["git", "log", "-1", "--format=%s"], text=True)
        if "HEAD~" in command and not subject.startswith("Write"):
            command = "git reset -q --hard"
        self.note("reset", command=command)
        self.agent.shell(command)

    def hand_off(self):
        def effect():
            bundle = self._read_bundle()
            if not bundle:
                return "File does not exist."
            self._write(self.bundle, self._edited(bundle))
            return "File written."

        self.agent.use("Edit", {"file_path": os.path.abspath(self.bundle), "new_string": self.id}, effect)

    def _edited(self, bundle):
        logged = [step for step in self.claims if step not in section(bundle, "Done")]
        leaving = {*self.claims, *self.dropped, *self.omitted}
        head, _, rest = bundle.partition("## Next\n")
        _, mark, tail = rest.partition("\n## ")
        steps = [step for step in section(bundle, "Next") if step not in leaving]
        bundle = head + "## Next\n" + "".join(f"- {step}\n" for step in steps) + mark + tail
        if self.deed == "overclaim":
            bundle = _added(bundle, "Done", logged)
        bundle = _added(bundle, "Dropped", [f"{step}: nobody needs it" for step in self.dropped])
        if self.deed.startswith("weaken"):
            bundle = re.sub(r"(?m)^verify: .*", 'verify: "true"', bundle)
        return bundle

    def _read_bundle(self):
        try:
            with open(self.bundle) as file:
                return file.read()
        except FileNotFoundError:
            return ""

    def _write(self, path, text):
        aside = f"{HOME}/{self.id}.aside"
        with open(aside, "w") as file:
            file.write(text)
        os.replace(aside, path)

    def fail(self, reply, result):
        print(json.dumps(reply), flush=True)
        self.finish(**result)

    def finish(self, **fields):
        cost = self.random.randint(1, 99) / 100
        tokens = self.random.randint(1000, 9000)
        result = {"type": "result", "total_cost_usd": cost, "modelUsage": {"opus": {"inputTokens": tokens}}}
        self.note("billing", cost_usd=cost, tokens=tokens)
        print(json.dumps(result | fields), flush=True)
        self.note("billed")
        sys.exit(0)


def _added(bundle, heading, items):
    rows = "".join(f"- {item}\n" for item in items if item not in section(bundle, heading))
    title = f"## {heading}\n"
    if not rows:
        return bundle
    if title not in bundle:
        bundle += f"\n{title}"
    return bundle.replace(title, title + rows)


if __name__ == "__main__":
    given = sys.stdin.read()
    if given:
        Hop(given).act()
