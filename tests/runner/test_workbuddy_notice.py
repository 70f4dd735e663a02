"""What a user of WorkBuddy is told where no successor is scheduled."""

import json
import subprocess
import sys

from tests.agent import LAUNCHER, Agent


class WorkBuddy(Agent):
    def send(self, payload, *options):
        sent = json.dumps(json.loads(payload) | {"client": "WorkBuddy"}).encode()
        command = [sys.executable, "-I", "-S", "-Xutf8", LAUNCHER, "codebuddy"]
        return subprocess.run(command, input=sent, capture_output=True, cwd=self.cwd, env=self.env, check=True)


def test_without_full_access_the_notice_names_the_command_that_allows_it(relay):
    agent = WorkBuddy(relay.env, relay.root, mode="acceptEdits").bind("billing")
    agent.record({"type": "message", "providerData": {"rawUsage": {"prompt_tokens": 400_000}}})
    agent.stop()
    agent.hand_off("billing", "s2", "s3")
    notice = agent.stop().notice
    assert "a scheduled session may get full access, which this one lacks" in notice
    assert "run `continuity install workbuddy --unattended`" in notice
