"""The parent of every process in one sandbox. `sandbox.py` runs it as a script, in a new network namespace if it can.

As a subreaper it inherits detached grandchildren too, so "all that the test started" is just "all its descendants".
It ends them when its socket closes, which also happens when pytest is killed.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import select
import socket
import struct
import subprocess
import sys
import time

import psutil

PR_SET_CHILD_SUBREAPER = 36
SIOCSIFFLAGS = 0x8914
IFF_UP = 1

jobs = []  # Asked for by index, since pids come round again in a long test.
running = {}


def reap():
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if job := running.pop(ended[0], None):
                job.returncode = os.waitstatus_to_exitcode(ended[1])


def spawn(argv, cwd, env, folder):
    with open(f"{folder}/stdin") as i, open(f"{folder}/stdout", "w") as o, open(f"{folder}/stderr", "w") as e:
        job = subprocess.Popen(argv, cwd=cwd, env=env, stdin=i, stdout=o, stderr=e, start_new_session=True)
    running[job.pid] = job
    jobs.append(job)
    return len(jobs) - 1, job.pid


def answer(call):
    try:
        return {"result": jobs[call["poll"]].returncode if "poll" in call else spawn(**call["spawn"])}
    except OSError as error:
        return {"error": str(error)}


def serve(control):
    calls = control.makefile()
    while True:
        called, _, _ = select.select([control], [], [], 0.02)
        reap()
        if called:
            if not (line := calls.readline()):
                return
            control.sendall(json.dumps(answer(json.loads(line))).encode() + b"\n")


def end_descendants():
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.01)
        reap()


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def main(isolated):
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("cannot become a subreaper")
    if isolated:
        raise_loopback()
    control = socket.socket(fileno=sys.stdin.fileno())
    # A socket stays in the namespace that it was made in, so pytest can serve the model on it from outside.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(control, [b"."], [listener.fileno()])
    try:
        serve(control)
    finally:
        end_descendants()


if __name__ == "__main__":
    main(isolated="--isolated" in sys.argv)
