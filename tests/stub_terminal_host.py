"""`claude` at a terminal, for tests of `start`. `~/sessions` has the Python that each of its sessions runs in turn."""

import json
import os
import sys
from pathlib import Path

from agent import Agent

if sys.argv[1:] == ["--version"]:
    sys.exit()

journal = Path.home() / "journal"
with journal.open("a") as file:
    entry = {"event": "start", "argv": sys.argv[1:], "cwd": os.getcwd(), "pid": os.getpid()}
    file.write(json.dumps(entry) + "\n")


def new_session(source="startup"):
    session = Agent(dict(os.environ), os.getcwd())
    print(session.start(source).notice)
    return session


def stop(session):
    print(session.stop().notice, flush=True)


def bound():
    session = new_session()
    session.prompt(sys.argv[1])
    return session


def handed_off(*steps):
    session = bound()
    session.hand_off("billing", *steps)
    stop(session)
    return session


number = len(journal.read_text().splitlines())
exec(json.loads((Path.home() / "sessions").read_text())[number - 1])
