"""Commands and hooks that are killed, or run out of disk, in the middle of a write."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing, suppress
from random import Random

from tests.stress.crowds import note_texts
from tests.stress.forker import forker
from tests.support import CHECKOUT, Sandbox

KINDS = ("handoff", "note", "stop hook", "new line", "lock")
DOCUMENT = r"\.continuity/(lines|notes)/\w+\.md"
BLOCK = 4096


class Unavailable(Exception):
    pass


class Scene:
    """A store, the writes that can be tried on it, and what must hold however they end."""

    def __init__(self, box, run):
        self.box, self.run, self.step, self.notes, self.tried = box, run, "first", set(), set()
        box.run("init")
        box.open_line(steps=[self.step])
        box.commit()
        self.agent = box.agent("billing")

    def job(self, kind, number):
        self.kind, self.text = kind, f"Text {number} " + " ".join(f"w{word}" for word in range(80))
        self.tried.add(self.text)
        if kind == "stop hook":
            self.agent.bind("billing").hand_off("billing", self.text)
            self.step = self.text
            return {"hook": self.agent.payload("Stop"), "env": self.agent.env}
        return {
            "argv": {
                "handoff": ["handoff", "billing", "--next", self.text, "--note", self.text],
                "note": ["note", "add", "billing", self.text],
                "new line": ["handoff", f"line{number}", "--goal", "A goal", "--next", self.text],
                "lock": ["lock", "acquire", "billing", "--owner", "me"],
            }[kind]
        }

    def must(self, *argv):
        [result] = self.run({"argv": argv})
        assert result["code"] == 0, (self.kind, argv, result)
        return result["output"]

    def check(self, result):
        box, acknowledged = self.box, result["code"] == 0
        listed = box.git("status", "--porcelain", "-uall").splitlines()
        assert all(re.fullmatch(DOCUMENT, row.split()[-1]) for row in listed), (self.kind, listed)
        state = {line["name"]: line for line in json.loads(self.must("state", "--json"))["lines"]}
        allowed = [self.step] if self.kind != "handoff" else [self.text] if acknowledged else [self.step, self.text]
        [self.step] = state.pop("billing")["next"]
        assert self.step in allowed, self.kind
        assert len(state) == 1 or not (acknowledged and self.kind == "new line")
        for name, line in state.items():
            assert line["next"] == [self.text]
            self.must("remove", name)
        self.notes |= {self.text} if acknowledged and self.kind in ("note", "handoff") else set()
        found = note_texts(box, "billing")
        assert self.notes <= set(found) <= self.tried and len(found) == len(set(found)), self.kind
        self.must("handoff", "billing")
        self.must("lock", "acquire", "billing", "--owner", "me")
        self.must("lock", "release", "--owner", "me")
        with closing(sqlite3.connect(box.root / ".git/continuity/state.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def kills(box, random, count):
    killed, moments, number = Counter(), {}, 0
    with forker(box) as run:
        scene = Scene(box, run)
        while killed.total() < count:
            number += 1
            kind = KINDS[number % len(KINDS)]
            # The first of each kind runs to its end, which tells how many moments of writing it has.
            die_at = random.randint(1, moments[kind]) if kind in moments else 0
            [result] = run(scene.job(kind, number) | {"die_at": die_at, "late": random.random() < 0.4})
            assert result["code"] in (0, -signal.SIGKILL), result
            if result["code"]:
                killed[kind] += 1
            else:
                moments[kind] = result["moments"]
            scene.check(result)
    assert not box.faults(), box.faults()
    return f"{count} kills while writing ({dict(killed)}): documents whole, no litter, nothing wedged"


def full_disk(box, random, count):
    """Runs this module in a mount namespace of its own, where the repository is on a small tmpfs."""
    unshare, mount, folder = shutil.which("unshare"), shutil.which("mount"), box.folder / "small"
    folder.mkdir()
    mounted = [unshare, "-rm", "sh", "-c", f'"{mount}" -t tmpfs -o size=4m small "$0" && exec "$@"', folder]
    if not (unshare and mount) or subprocess.run([*mounted, "true"], env=box.env, capture_output=True).returncode:
        raise Unavailable("no tmpfs can be mounted here, so no disk can be filled")
    inner = [sys.executable, "-m", __name__, folder, str(random.random()), str(count)]
    done = subprocess.run([*mounted, *inner], cwd=CHECKOUT, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def _fill(path, free_blocks):
    with open(path, "wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(BLOCK))
        file.truncate(file.tell() - free_blocks * BLOCK)
    assert os.statvfs(path).f_bavail == free_blocks


def _on_a_small_disk(box, random, count):
    refused = 0
    with forker(box) as run:
        scene = Scene(box, run)
        for number in range(count):
            job = scene.job(KINDS[number % len(KINDS)], number)
            _fill(box.folder / "filler", 0 if number < len(KINDS) else random.randint(0, 12))
            [result], [state] = run(job), run({"argv": ["state"]})
            (box.folder / "filler").unlink()
            assert state["code"] == 0 and "billing" in state["output"], state
            assert result["code"] == 0 or ("argv" in job and re.search("(?i)space|full", result["output"])), result
            assert "Traceback" not in result["output"] and "a fault in" not in result["output"], result
            refused += bool(result["code"])
            scene.check(result)
    assert refused
    return f"{count} writes on a full or nearly full disk, {refused} refused with the cause: documents whole, no litter"


if __name__ == "__main__":
    print(_on_a_small_disk(Sandbox(sys.argv[1]), Random(sys.argv[2]), int(sys.argv[3])))
