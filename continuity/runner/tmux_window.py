"""What a new tmux window runs: it reads its launch from the runner's pipe, and becomes the host."""

import json
import os
import signal
import sys

signal.alarm(60)  # in case the runner has died
with open(sys.argv[1], "rb") as pipe:
    launch = json.loads(pipe.read() or "null")
signal.alarm(0)
if launch:
    terminal = {name: os.environ[name] for name in ("TMUX", "TMUX_PANE", "TERM") if name in os.environ}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the host would inherit that
    os.chdir(launch["cwd"])
    os.execve(launch["argv"][0], launch["argv"], launch["env"] | terminal)
