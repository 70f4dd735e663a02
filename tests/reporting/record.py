"""Automations stored as a runner stores them, with real checkpoints, so that a test can choose each one's fate."""

import subprocess
import time

from continuity.ops.automations import lifecycle
from continuity.ops.project import open_project
from continuity.store.rows import Automation
from continuity.system import clock, process

STEPS = ("Round in vat.total", "Migrate drafts")


def check_run(passed, output="", command="pytest -q"):
    return {"command": command, "passed": passed, "output": output, "seconds": 2.0}


class Record:
    def __init__(self, box):
        self.box = box
        self.project = open_project(str(box.root))
        self.count = 0
        # It stands in for the runner, so that none is started and no automation counts as abandoned.
        self.sleeper = subprocess.Popen(["sleep", "600"])
        self.runner = process.identify(self.sleeper.pid)

    def close(self):
        self.kill_runner()
        self.project.db.close()

    def kill_runner(self):
        self.sleeper.kill()
        self.sleeper.wait()

    def add(self, line="billing", status="pending", reason="", after=None, **fields):
        self.count += 1
        values = {"id": f"{self.count:08x}", "line": line, "host": "claude", "tree": str(self.box.root)}
        values |= {"created": time.time(), "branches": {}, "pulse": clock.moment()}
        values |= {"launcher": "headless", "runner": self.runner}
        if after:
            values["previous"] = after.id
            self.change(after, successor=values["id"])
        return lifecycle.create(self.project, Automation(**values | fields), status, reason)

    def change(self, automation, **fields):
        with lifecycle.changing(self.project, automation) as current:
            vars(current).update(fields)
        return current

    def move(self, automation, status, reason=""):
        return lifecycle.move(self.project, automation.id, status, reason)

    def start(self, line="billing", **fields):
        with self.project.db.transaction():
            return self.move(self.add(line, **{"started": time.time(), "steps": STEPS} | fields), "running")

    def hop(self, line="billing", status="finished", reason="", writes=None, **fields):
        if writes:
            fields |= self._work(writes)
        with self.project.db.transaction():
            return self.move(self.start(line, **fields), status, reason)

    def proved(self, line="billing", step=STEPS[0], **fields):
        values = {"steps": (step,), "closed_steps": (step,), "sealed": True}
        values |= {"check": "passed", "check_after": check_run(True)}
        return self.hop(line, **values | fields)

    def _work(self, writes):
        checkpoints = self.project.checkpoints(str(self.box.root))
        before = checkpoints.take().id
        for path, text in writes.items():
            self.box.write(path, text)
        after = checkpoints.take().id
        return {"spans": ([before, after],), "files": tuple(checkpoints.changed(before, after))}
