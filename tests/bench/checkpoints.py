"""Checkpoints of a large tree: `python -m tests.bench.checkpoints [FILES]`. Fails if a later one takes a second."""

import os
import resource
import statistics
import sys
import tempfile
import time

from continuity.git import commits
from continuity.git.checkpoints.store import Checkpoints
from tests.support import Sandbox

LIMIT = 1.0


def timed(label, action):
    start = time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    print(f"{label:<32}{seconds:7.2f} s", flush=True)
    return result, seconds


def fill(box, count):
    for number in range(count):
        box.write(f"src/part{number // 1000}/module{number // 20}/file{number}.py", f"value = {number}\n" * 60)
    box.git("-c", "core.compression=1", "-c", "core.bigFileThreshold=1", "add", "-A")
    box.git("-c", "gc.auto=0", "commit", "-q", "-m", "Fill")
    time.sleep(2)  # files that were only just written are always read


def main(count=100_000):
    """Whether the target is met."""
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder)
        os.environ.update(box.env)
        fill(box, count)
        checkpoints = Checkpoints(str(box.root / ".git" / "checkpoints"), str(box.root), (".continuity",))
        first, _ = timed(f"first, of {count:,} files", checkpoints.take)
        times = []
        for number in range(5):
            box.write(f"src/part0/module0/file{number}.py", "changed\n")
            box.write(f"new{number}.py", "new\n")
            last, seconds = timed("with two changes", checkpoints.take)
            times.append(seconds)
        changed, _ = timed("changed", lambda: checkpoints.changed(first.id, last.id))
        assert len(changed) == 10
        spans = [(first.id, last.id)]
        timed("commit", lambda: commits.commit(str(box.root), checkpoints, spans, "Change", lambda *_: False))
        timed("undo", lambda: checkpoints.undo(spans))
        timed("prune", lambda: checkpoints.prune([last.id], grace=0))
    print(f"{'peak memory':<32}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:7} MB")
    return statistics.median(times) < LIMIT


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
