"""A chain of hops on the stub host: the time from one host's exit to the next one's start, and the runner's memory.

    python -m tests.bench.chain gaps [HOPS]
    python -m tests.bench.chain memory [HOPS]

The check is `true`, and starting it counts towards the gap. Exits 1 if a figure misses its target.
"""

import json
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import psutil

from continuity.ops.project import Project
from continuity.store.paths import Store
from tests.support import Sandbox

LONGEST_GAP = 1.0
MOST_KB_A_HOP = 20


@contextmanager
def line_of(steps, done=0):
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder)
        box.run("init")
        box.user_config("automation: {max_per_day: 100000}")
        names = [f"Write part {number} of the invoice export" for number in range(steps)]
        text = _listed("Done", names[:done]) + _listed("Next", names[done:])
        box.run("handoff", "billing", "-", "--goal", "Export invoices", "--verify", "true", stdin=text)
        for name in names[:done]:
            box.write(f"{name}.txt", "done\n")
        box.commit()
        timed_host(box)
        try:
            yield box
        finally:
            box.end_processes()


def _listed(heading, items):
    return f"## {heading}\n" + "".join(f"- {item}\n" for item in items)


def timed_host(box):
    box.stub_host("acts")
    box.write(box.home / "acts", json.dumps([{"sh": "echo done > 'STEP.txt'"}]))
    (box.bin / "claude").rename(box.bin / "stub")
    stamp = f"{shlex.quote(shutil.which('bash'))} -c 'echo $EPOCHREALTIME' >> ~/times"
    script = f'#!/bin/sh\n[ "$1" = -p ] || exit 0\n{stamp}\nstub "$@"\n{stamp}\n'
    box.write(box.bin / "claude", script).chmod(0o755)


def _times(box):
    with suppress(FileNotFoundError):
        return list(map(float, (box.home / "times").read_text().split()))
    return []


def _add_history(box, options, hops):
    """One real hop's rows and checkpoints, copied: running that many would take a quarter of an hour."""
    box.run("run", "billing", "--hops", "1", *options, code=1)
    box.settled()
    project = Project(Store(str(box.root)))
    db = project.db
    hop = db.automations.latest_started_on("billing")
    session = db.sessions.get(hop.session)
    version = db.versions.latest("billing")
    with db.transaction():
        for number in range(hops):
            hop.id = session.id = f"{number:08x}"
            hop.created -= 1
            version.number += 1
            db.automations.put(hop)
            db.sessions.put(session)
            db.versions.put(version)
    checkpoints = project.checkpoints(str(box.root))
    for number in range(2 * hops):
        if number % 50 == 0:
            checkpoints.take()
        with checkpoints.objects.writing(hop.checkpoint) as writer:
            writer.put("files/earlier", "100644", b"%d" % number)
    (box.home / "times").unlink()


def run_chain(box, options, hops, on_wait=lambda: None):
    """Under the daily limit, whose counting is then part of the gap."""
    box.run("run", "billing", "--detach", *options)
    while len(_times(box)) <= 2 * hops:
        assert not box.faults(), box.faults()
        on_wait()
        time.sleep(0.2)
    box.run("auto", "cancel", "--all")
    statuses = [hop["status"] for hop in box.json("report")["lines"][0]["hops"]]
    assert set(statuses[:-1]) == {"finished"}, statuses


def gaps_of(box):
    times = _times(box)
    return [start - end for end, start in zip(times[1::2], times[2::2], strict=False)]


def gaps(hops=8):
    print("\n| From a host's exit to the next one's start | median s | most s |\n|---|---|---|")
    medians = []
    for label, steps, done in (("a short line", hops + 5, 0), ("hop 500 of 1,000", 1000, 500)):
        for options in ([], ["--commit"]):
            with line_of(steps, done) as box:
                if done:
                    _add_history(box, options, done)
                run_chain(box, options, hops)
                found = gaps_of(box)
            medians.append(statistics.median(found))
            print(f"| {' '.join([label, *options])} | {medians[-1]:.2f} | {max(found):.2f} |", flush=True)
    return max(medians) < LONGEST_GAP


def memory(hops=60):
    """The first third of the chain is left out, in which modules load and SQLite's cache fills."""
    megabytes = {}
    descriptors = {}
    with line_of(hops + 5) as box:

        def sample():
            times = _times(box)
            if len(times) % 2 and len(times) // 2 not in megabytes:
                runner = psutil.Process(box.rows("automations")[0]["runner"]["pid"])
                megabytes[len(times) // 2] = runner.memory_info().rss / 1e6
                descriptors[len(times) // 2] = runner.num_fds()

        run_chain(box, ["--commit"], hops, sample)
    settled = {hop: size for hop, size in megabytes.items() if hop >= hops // 3}
    growth = statistics.linear_regression(list(settled), list(settled.values())).slope * 1000
    print("\n| A runner at hop | MB | open files |\n|---|---|---|")
    for hop in (min(megabytes), min(settled), max(settled)):
        print(f"| {hop + 1} | {megabytes[hop]:.1f} | {descriptors[hop]} |")
    print(f"\nIt grows by {growth:.1f} kB a hop.")
    return growth < MOST_KB_A_HOP


if __name__ == "__main__":
    part = {"gaps": gaps, "memory": memory}[sys.argv[1]]
    sys.exit(not part(*map(int, sys.argv[2:])))
