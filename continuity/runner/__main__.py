"""`python -m continuity.runner STORE_ROOT AUTOMATION_ID`: the detached process behind one automation."""

import sys

from continuity.ops.project import Project
from continuity.runner.run import run
from continuity.store import faults
from continuity.store.paths import Store

store, automation = Store(sys.argv[1]), sys.argv[2]
try:
    run(Project(store), automation)
except Exception as error:
    faults.record(store, f"runner of {automation}", error)
    sys.exit(1)
