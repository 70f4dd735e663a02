"""Runs commands and hooks as forks of one warm process.

Started afresh, they would spend their lives importing: racers would arrive one by one, and kills would land before
anything is written. Each fork runs the product's own entry point, from its arguments to its exit status.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager

from tests.support import CHECKOUT

WARM = ("cli.main", "cli.lock", "cli.note", "cli.handoff", "cli.state", "hook.dispatch", "hook.stop_handoff")
WRITING = {"write", "flush", "fsync", "chmod", "replace", "unlink", "mkdir", "flock", "execute"}


@contextmanager
def forker(box):
    """Yields `run(*jobs)`, which starts the jobs at one instant and gives each one's `code`, `output` and `moments`.

    A job has `argv`, or `hook` (a payload) with `env`. It is killed at its `die_at`th moment of writing, or, if `late`,
    from outside as soon after as can be, which may be in the middle of a system call or of SQLite's commit.
    """
    command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
    environment = box.env | {"PYTHONPATH": str(CHECKOUT)}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=box.root, env=environment, text=True) as server:

        def run(*jobs):
            print(json.dumps(jobs), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield run


def _count_moments(job, tally, alarm):
    def profile(frame, event, function):
        if event == "c_return" and function.__name__ in WRITING:
            connection = getattr(function, "__self__", None)
            if function.__name__ == "execute" and not getattr(connection, "in_transaction", False):
                return
            os.write(tally, b".")
            if os.fstat(tally).st_size == job["die_at"]:
                os.write(alarm, b".") if job.get("late") else os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(profile)


def _become(job):
    os.environ.update(job.get("env", {}))
    if "hook" in job:
        importlib.import_module("continuity.hook.main").main("claude")
    sys.argv = ["continuity", *job["argv"]]
    importlib.import_module("continuity.__main__").main()


def _fork(job, gate):
    stdin, output, tally = (tempfile.TemporaryFile(buffering=0) for _ in range(3))  # noqa: SIM115
    stdin.write(job.get("hook", "").encode())
    stdin.seek(0)
    bell, alarm = os.pipe()
    if pid := os.fork():
        os.close(alarm)
        stdin.close()
        return pid, bell, output, tally
    code = 0
    try:
        for descriptor, file in enumerate((stdin, output, output)):
            os.dup2(file.fileno(), descriptor)
        os.close(gate[1])
        os.read(gate[0], 1)
        signal.alarm(90)  # a wedged command fails the test
        if "die_at" in job:
            _count_moments(job, tally.fileno(), alarm)
        _become(job)
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
        code = 99
    finally:
        sys.stdout.flush()
        os._exit(code)


def _reap(pid, bell, output, tally):
    if os.read(bell, 1):
        os.kill(pid, signal.SIGKILL)
    os.close(bell)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with output, tally:
        output.seek(0)
        return {"code": code, "output": output.read().decode(), "moments": tally.tell()}


def _serve():
    for name in WARM:
        importlib.import_module(f"continuity.{name}")
    for request in sys.stdin:
        gate = os.pipe()
        children = [_fork(job, gate) for job in json.loads(request)]
        for end in gate:
            os.close(end)
        print(json.dumps([_reap(*child) for child in children]), flush=True)


if __name__ == "__main__":
    _serve()
