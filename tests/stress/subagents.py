"""One session's subagents, all at work at once on two busy cores, while a rival tries to write."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from tests.stress.crowds import open_lines

SPIN = "while True: pass"


@contextmanager
def two_busy_cores():
    with ExitStack() as stack:
        if hasattr(os, "sched_setaffinity"):
            cores = os.sched_getaffinity(0)
            os.sched_setaffinity(0, sorted(cores)[:2])
            stack.callback(os.sched_setaffinity, 0, cores)
        for _ in range(2):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN]))
            stack.callback(spinner.kill)
        yield


def swarm(box, random, calls, crowd=30):
    """A hook that gave up would leave a fault or an uncounted write, or let the rival through."""
    open_lines(box)
    holder = box.agent("billing")
    rival = box.agent("search")
    holder.write("first.txt")
    tools = [random.choices(("edit", "shell"), k=calls) for _ in range(crowd)]

    def work(number):
        for call, tool in enumerate(tools[number]):
            name = f"work-{number}-{call}.txt"
            if tool == "edit":
                holder.write(name, agent_id=f"sub{number}")
            else:
                holder.shell(f"touch {name}", agent_id=f"sub{number}")

    refusals = []
    with two_busy_cores(), ThreadPoolExecutor(crowd) as pool:
        working = [pool.submit(work, number) for number in range(crowd)]
        while not all(each.done() for each in working):
            refusals.append(rival.before("Write", {"file_path": "rival.txt"}).refusal)
        for each in working:
            each.result()
    assert [refusal for refusal in refusals if "held by billing" not in refusal] == []
    assert not box.faults(), box.faults().count("hook:")
    assert len(list(box.root.glob("work-*"))) == crowd * calls
    [session] = [row for row in box.rows("sessions") if row["id"] == holder.id]
    assert session["writes"] == crowd * calls + 1
    return (
        f"{crowd} subagents, {2 * crowd * calls} hooks: none gave up, and a rival's {len(refusals)} writes were refused"
    )
