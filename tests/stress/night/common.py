"""What the agent, the check and the audit agree on.

The step `Write billing-7` is done if `work/billing/billing-7` exists.
The agent and the check import this as a script's neighbour, in a bare interpreter.
"""

import json
import os

HOME = os.environ.get("HOME", "")


def journal(home=HOME, **entry):
    """One write, so that entries neither mix nor tear."""
    with open(os.path.join(home, "journal"), "ab", buffering=0) as file:
        file.write(json.dumps(entry).encode() + b"\n")


def file_of(step):
    name = step.removeprefix("Write ")
    return f"work/{name.rpartition('-')[0]}/{name}"


def breakage(line):
    return f"work/{line}/broken"


def work_in(tree):
    found = []
    for folder, _, names in os.walk(os.path.join(tree, "work")):
        start = os.path.relpath(folder, tree)
        found += [f"{start}/{name}" for name in names]
    return sorted(found)


def section(bundle, heading):
    """Its items, without their bullets."""
    body = bundle.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [row.partition(" ")[2] for row in body.splitlines() if row.strip()]
