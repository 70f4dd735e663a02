"""A plan of 20 and of 2,000 tasks: the whole `import` command, and the gap between two hops on the stub host.

    python -m tests.bench.plans [load]

Exits 1 if a load takes a second.
"""

import json
import statistics
import sys
import tempfile
from contextlib import contextmanager

from tests.bench import chain
from tests.bench.timing import Run
from tests.support import CONTINUITY, Sandbox

LONGEST_LOAD = 1.0
SIZES = (20, 2000)


def boxes(count):
    rows = ["# Invoice export\n"]
    for number in range(count):
        if number % 20 == 0:
            rows.append(f"\n## Phase {number // 20 + 1}\n\n")
        rows.append(f"- [ ] T{number:04} Write part {number} of the invoice export\n  - Keep it under test\n")
    return "".join(rows)


def headings(count):
    task = "### Task {0}: Write part {0} of the export\n\n- [ ] Write a test\n\n```sh\npytest\n```\n\n- [ ] Commit\n\n"
    return "".join(map(task.format, range(1, count + 1)))


def stories(count):
    listed = [{"title": f"Write part {number} of the export", "passes": False} for number in range(count)]
    return json.dumps({"description": "Export invoices", "userStories": listed}, indent=2)


@contextmanager
def project_with(name, text):
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder)
        box.write(name, text)
        box.commit()
        box.run("init")
        try:
            yield box
        finally:
            box.end_processes()


def load(runs=5):
    print("\n| `import` of | tasks | median s | of CPU |\n|---|---|---|---|")
    medians = []
    for make, name in ((boxes, "PLAN.md"), (headings, "PLAN.md"), (stories, "prd.json")):
        for count in SIZES:
            times = []
            for _ in range(runs):
                with project_with(name, make(count)) as box:
                    command = Run([CONTINUITY, "import", name], box.root, box.env)
                    times.append(command.cpu())
                assert f"has {count} open steps" in command.output, command.output
            cpu, wall = map(statistics.median, zip(*times, strict=True))
            medians.append(wall)
            print(f"| {make.__name__} | {count} | {wall:.2f} | {cpu:.2f} |", flush=True)
    return max(medians) < LONGEST_LOAD


def gaps(hops=6):
    print("\n| From a host's exit to the next one's start | median s | most s |\n|---|---|---|")
    for count in SIZES:
        for options in ([], ["--commit"]):
            with project_with("PLAN.md", boxes(count)) as box:
                box.run("import", "PLAN.md", "--line", "billing")
                chain.timed_host(box)
                chain.run_chain(box, ["--verify", "true", *options], hops)
                found = chain.gaps_of(box)
            label = " ".join([f"{count} tasks", *options])
            print(f"| {label} | {statistics.median(found):.2f} | {max(found):.2f} |", flush=True)


def main():
    is_quick = load()
    gaps()
    return is_quick


if __name__ == "__main__":
    part = main
    if sys.argv[1:] == ["load"]:
        part = load
    sys.exit(not part())
