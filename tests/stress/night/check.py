"""A line's check: each step that its bundle calls done has its file, and nothing is broken."""

import os
import subprocess
import sys

from common import breakage, file_of, journal, section

line = sys.argv[1]
hop = os.environ.get("CONTINUITY_AUTOMATION", "")
journal(event="checking", hop=hop, pid=os.getpid())
bundle = ""
try:
    with open(f"{os.environ['CONTINUITY_AUTOMATION_ROOT']}/.continuity/lines/{line}.md") as file:
        bundle = file.read()
except (KeyError, FileNotFoundError):
    pass
if "## Done" not in bundle:  # git may have taken the file back. Asking takes ten times as long, so it comes second
    bundle = subprocess.check_output(["continuity", "log", line, "--show", "last"], text=True)
faults = [f"{step} is not done" for step in section(bundle, "Done") if not os.path.exists(file_of(step))]
if os.path.exists(breakage(line)):
    faults.append("the work is broken")
journal(event="checked", hop=hop, passed=not faults)
sys.exit("\n".join(faults) or 0)
