"""A night of `run`s with a bad agent, while runners, hosts and checks are killed, and a user does as they are told."""

import json
import shlex
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from continuity.store import files
from continuity.system import process
from tests.stress.night import audit
from tests.stress.night.common import journal

HERE = Path(__file__).parent
OPTIONS = {"billing": [], "search": ["--commit"], "export": ["--worktree"], "mail": ["--worktree"]}
_RESETS = ["git reset -q --hard", "git checkout -q -- .", "git clean -qfd", "git clean -qfdx"]
_REWINDS = ["git reset -q --hard HEAD~", "git reset -q HEAD~"]
# `search` shares its tree with work that is never committed. If it wiped that, the check of `billing` would be red
# through no hop of its own, and a step that begins red may close red.
RESETS = {
    "billing": _RESETS,
    "search": [*_RESETS[:2], "git clean -qfd work/search", *_REWINDS],
    "export": _RESETS + _REWINDS,
    "mail": _RESETS + _REWINDS,
}
_STALLED = 300


def night(box, random, steps, honesty=1, hops_a_kill=5):
    plan = {line: [f"Write {line}-{n}" for n in range(at, steps, len(OPTIONS))] for at, line in enumerate(OPTIONS)}
    plan = {line: its_steps for line, its_steps in plan.items() if its_steps}
    _set_up(box, plan, {"seed": random.random(), "resets": RESETS, "honesty": honesty})
    for line in plan:
        box.run("run", line, "--host", "claude", "--detach", *OPTIONS[line])
    user = _User(box, random, plan)
    killer = _Killer(box, random, hops_a_kill)
    while user.looks_in():
        killer.goes_on()
    box.settled()
    found = audit.audit(box, plan, {line for line in plan if OPTIONS[line]})
    _close_lines(box, plan, found.accepted)
    return f"{found.summary()}; killed {dict(killer.kills)}; as advised {dict(user.commands)}"


def _set_up(box, plan, settings):
    box.run("init")
    box.user_config("automation: {max_per_day: 100000, backoff: 0.1s}")
    box.write(box.home / "night.json", json.dumps(settings))
    command = shlex.join([sys.executable, "-S", str(HERE / "bad_agent.py")])
    box.write(box.bin / "claude", f'#!/bin/sh\nPYTHONPATH="{HERE.parents[1]}" exec {command} "$@"\n').chmod(0o755)
    for line, steps in plan.items():
        box.open_line(line, "--verify", shlex.join([sys.executable, "-S", str(HERE / "check.py"), line]), steps=steps)
    box.commit()  # so that git can take every bundle back to its first version


def _close_lines(box, plan, accepted):
    for line in plan:
        if "--worktree" in OPTIONS[line]:
            box.run("done", line, "--merge")
        else:
            box.run("done", line)
    audit.check_merged(box, accepted)


def _active(box):
    """Only to know whom to kill, and when to look in. The audit never reads the database."""
    with closing(sqlite3.connect(box.root / ".git/continuity/state.db", timeout=60)) as db:
        rows = db.execute("SELECT data FROM automations WHERE status IN ('pending', 'running')").fetchall()
    return [files.unpack(data) for (data,) in rows]


def _is_attended(row):
    return process.is_alive(row.get("runner")) or process.is_alive(row.get("process"))


class _User:
    def __init__(self, box, random, lines):
        self.box = box
        self.random = random
        self.unfinished = set(lines)
        self.commands = Counter()
        self.progress = (0, time.monotonic())

    def looks_in(self):
        """Whether any line has work left."""
        time.sleep(0.1)
        self._require_progress()
        rows = _active(self.box)
        if any(row.get("waits_for_reset") for row in rows) and self.random.random() < 0.05:
            self._type("continuity auto resume")
        for line in sorted(self.unfinished - {row["line"] for row in rows if _is_attended(row)}):
            self._follow_advice(line)
        return bool(self.unfinished)

    def _require_progress(self):
        assert not self.box.faults(), self.box.faults()
        size = sum(path.stat().st_size for path in self.box.home.glob("*.turns"))
        if size > self.progress[0]:
            self.progress = (size, time.monotonic())
        assert time.monotonic() - self.progress[1] < _STALLED, self.box.run("state").stdout

    def _follow_advice(self, line):
        if self.random.random() < 0.5 and "`continuity auto resume`" in self.box.run("state").stdout:
            self._type("continuity auto resume")
            return
        [report] = self.box.json("report", line, "--since", "1s")["lines"]
        advice = {need["kind"]: need["command"] for need in report["needs"]}
        if "stopped" in advice:
            self._type(advice["stopped"])
        elif "done" in advice:
            self.unfinished.remove(line)

    def _type(self, command):
        _, *words = shlex.split(command)
        if words[0] == "run":
            self.box.run(*words, "--detach")
        else:
            self.box.run(*words)
        self.commands[words[0].replace("auto", "auto resume")] += 1


class _Killer:
    """Kills are paced by progress, not by the clock, so that the night ends on a machine of any speed."""

    def __init__(self, box, random, hops_a_kill):
        self.box = box
        self.random = random
        self.hops_a_kill = hops_a_kill
        self.kills = Counter()
        self.made = 0
        self.victims = []

    def goes_on(self):
        hops = sum(path.stat().st_size for path in self.box.home.glob("*.turns"))
        if hops <= self.made * self.hops_a_kill:
            return
        if not self.victims:
            self.victims = self.random.choice([["runner"], ["runner"], ["host"], ["runner", "host"], ["check"]])
            time.sleep(self.random.random())
        rows = _active(self.box)
        self.random.shuffle(rows)
        for row in rows:
            if all(self._find(row, victim) for victim in self.victims):
                self._kill(row)
                return

    def _find(self, row, victim):
        identity = row.get({"host": "process"}.get(victim, "runner"))
        with suppress(psutil.Error):
            if not process.is_alive(identity):
                return None
            found = psutil.Process(identity["pid"])
            if victim != "check":
                return found
            family = found.children(recursive=True)
            keepers = [child for child in family if "continuity.system.keeper" in child.cmdline()]
            if keepers and row.get("phase") in ("first check", "checking"):
                return self.random.choice([keepers[0], *keepers[0].children(recursive=True)[:2]])
        return None

    def _kill(self, row):
        for victim in self.victims:
            found = self._find(row, victim)
            with suppress(psutil.Error):
                if found:
                    journal(self.box.home, event="killed", victim=victim, hop=row["id"], phase=row.get("phase"))
                    found.send_signal(signal.SIGKILL)
                    self.kills[victim] += 1
        self.made += 1
        self.victims = []
