"""Times `continuity audit` beside ccusage's native binary, on transcripts that it builds.

    python -m tests.bench.audit [--megabytes 300] [--one-file 1000] [--runs 5]

Needs npm, and room for the files in the temporary folder. Both programs run with a scratch home.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.audit_corpus import Corpus

CCUSAGE = "20.0.24"
CONTINUITY = Path(sys.executable).with_name("continuity")


def install_ccusage(folder):
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    package = f"@ccusage/ccusage-{sys.platform}-{machine}"
    options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", *options, f"{package}@{CCUSAGE}"], check=True, stdout=subprocess.DEVNULL)
    binary = folder / "node_modules" / package / "bin" / "ccusage"
    binary.chmod(0o755)
    return binary


def build(folder, megabytes, one_file):
    """Returns the number of calls and of output tokens that were written."""
    project = folder / "projects" / "-home-dev-shop"
    project.mkdir(parents=True)
    corpus, left, counts = Corpus(seed=1), megabytes * 10**6, []
    while left > 0:
        path = project / f"{corpus.uuid()}.jsonl"
        counts.append(corpus.write(path, left if one_file else min(left, corpus.random.lognormvariate(14, 1))))
        left -= path.stat().st_size
    return [sum(column) for column in zip(*counts, strict=True)]


def measure(command, data, home):
    """CPU seconds, wall seconds, peak megabytes, and the JSON that it printed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        environment = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(data)}
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, command
        output.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
        return usage.ru_utime + usage.ru_stime, wall, peak, json.load(output)


def compare(ccusage, folder, megabytes, one_file, runs):
    data, home = folder / "data", folder / "home"
    home.mkdir(exist_ok=True)
    # In another process, since a child's peak memory starts from its parent's.
    script = f"from tests.bench.audit import *; print(build(Path(sys.argv[1]), {megabytes}, {one_file}))"
    calls, tokens = json.loads(subprocess.check_output([sys.executable, "-c", script, data]))
    ours = [CONTINUITY, "audit", data, "--json"]
    commands = {"ccusage": [ccusage, "claude", "session", "--offline", "--json"], "cold": ours, "repeat": ours}
    results = {name: [] for name in commands}
    for _ in range(runs):
        shutil.rmtree(home / ".cache", ignore_errors=True)
        for name, command in commands.items():
            *figures, report = measure(command, data, home)
            assert report["totals"]["outputTokens" if name == "ccusage" else "output_tokens"] == tokens, name
            results[name].append(figures)
    print(f"\n{megabytes} MB in {len(list(data.rglob('*.jsonl')))} file(s), {calls:,} tool calls; median of {runs}")
    print(f"{'':8}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}")
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in results.items()
    }
    for name, (cpu, wall, peak) in medians.items():
        print(f"{name:8}{cpu:8.2f}{wall:8.2f}{peak:9.0f}")
    cold, repeat = medians["cold"][0] / medians["ccusage"][0], medians["repeat"][1] / medians["ccusage"][1]
    print(f"Against ccusage: cold CPU {cold:.2f}x, repeat wall {repeat:.2f}x")
    shutil.rmtree(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=300, help="of many sessions; 0 skips it")
    parser.add_argument("--one-file", type=int, default=1000, help="megabytes of one session; 0 skips it")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ccusage = install_ccusage(Path(folder))
        for megabytes, one_file in ((options.megabytes, False), (options.one_file, True)):
            if megabytes:
                compare(ccusage, Path(folder), megabytes, one_file, options.runs)


if __name__ == "__main__":
    main()
