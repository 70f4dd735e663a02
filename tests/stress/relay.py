"""A long relay on the stub host, while its runners and hosts are killed and `auto resume`d."""

import re
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil

from continuity.system import process

LINES = ("billing", "search", "export")
_STALLED = 90


def relay(box, random, hops):
    box.run("init")
    box.user_config("automation: {delay: 0s, max_per_day: 10000}")
    plan = {line: [f"{line}-{n}" for n in range(index, hops, len(LINES))] for index, line in enumerate(LINES)}
    box.stub_host("step")
    for line, steps in plan.items():
        box.open_line(line, steps=steps)
    for line in LINES:
        box.run("auto", "add", line, "--until-done")
    kills = _harass(box, random)
    box.settled()
    automations = box.rows("automations")
    _check_journal(box.journal(None), plan)
    assert [line["next"] for line in box.json("state")["lines"]] == [[]] * len(LINES)
    assert box.json("state")["locks"] == []
    assert all("no open step" in row["reason"] for row in automations if row["status"] == "refused"), automations
    sealed = {version.get("automation") for version in box.rows("versions")}
    assert all(row["id"] in sealed for row in automations if row["status"] == "finished")
    ends = Counter(row["status"] for row in automations)
    return f"{hops} steps in {len(box.journal('start'))} sessions; killed {dict(kills)}; automations {dict(ends)}"


def _harass(box, random):
    """Kills are paced by progress, not by the clock, so that the relay ends on a machine of any speed."""
    kills, seen, progress = Counter(), 0, time.monotonic()
    while any(line["next"] for line in box.json("state")["lines"]):
        box.run("auto", "resume")
        assert time.monotonic() - progress < _STALLED, box.run("auto", "list").stdout + box.faults()
        if (handed := len(box.journal("handed"))) > seen or not kills:
            seen, progress = handed, time.monotonic()
            time.sleep(random.uniform(0, 1.5))
            kills.update(_kill_something(box, random))
        else:
            time.sleep(0.5)
    box.run("auto", "resume")
    return kills


def _kill_something(box, random):
    status = random.choice(["running"] * 3 + ["pending"])
    rows = [row for row in box.rows("automations") if row.get("status", "pending") == status]
    for row in random.sample(rows, min(1, len(rows))):
        for role in random.choice([["runner"], ["process"], ["runner", "process"]]):
            with suppress(psutil.NoSuchProcess):
                if process.is_alive(row.get(role)):
                    psutil.Process(row[role]["pid"]).send_signal(signal.SIGKILL)
                    yield f"{status} {'host' if role == 'process' else role}"


def _check_journal(journal, plan):
    started = [re.search(r"continuity automation (\w+)", e["prompt"])[1] for e in journal if e["event"] == "start"]
    assert len(started) == len(set(started)), "an automation started twice"
    writer, written, handed = None, {}, set()
    for entry in journal:
        if entry["event"] == "given":
            assert entry["step"] not in handed, f"a finished step was handed out again: {entry}"
        elif entry["event"] == "writing":
            writer = entry["pid"]
        elif entry["event"] in ("written", "handed"):
            assert entry["pid"] == writer, f"another hop wrote in the middle of this one's work: {entry}"
            written[entry["step"]] = entry["line"]
            handed |= {entry["step"]} if entry["event"] == "handed" else set()
    for line, steps in plan.items():
        assert [step for step in written if written[step] == line] == steps, "a step was lost"
