"""The parent of every process in one sandbox. `sandbox.py` runs it as a script, in a new network namespace if it can.

As a subreaper it inherits detached grandchildren too, so "all that the test started" is just "all its descendants".
It ends them when its socket closes, which also happens when pytest is killed.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time

import psutil

PR_SET_CHILD_SUBREAPER = 36
SIOCSIFFLAGS = 0x8914
IFF_UP = 1

children = []  # A collected Popen would reap its child before `reap` saw the status.
statuses = {}


def reap(*_):
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def spawn(argv, cwd, env, folder):
    with open(f"{folder}/stdin") as i, open(f"{folder}/stdout", "w") as o, open(f"{folder}/stderr", "w") as e:
        children.append(subprocess.Popen(argv, cwd=cwd, env=env, stdin=i, stdout=o, stderr=e, start_new_session=True))
    return children[-1].pid


def answer(call):
    try:
        return {"result": statuses.get(call["poll"]) if "poll" in call else spawn(**call["spawn"])}
    except OSError as error:
        return {"error": str(error)}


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
    signal.signal(signal.SIGCHLD, reap)
    if isolated:
        raise_loopback()
    control = socket.socket(fileno=sys.stdin.fileno())
    # A socket stays in the namespace that it was made in, so pytest can serve the model on it from outside.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(control, [b"."], [listener.fileno()])
    try:
        for line in control.makefile():
            control.sendall(json.dumps(answer(json.loads(line))).encode() + b"\n")
    finally:
        end_descendants()


if __name__ == "__main__":
    main(isolated="--isolated" in sys.argv)
