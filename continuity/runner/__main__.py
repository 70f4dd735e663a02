"""`python -m continuity.runner STORE_ROOT AUTOMATION_ID`: the detached process behind a chain of automations."""

from __future__ import annotations

import sys

from continuity.ops.project import Project
from continuity.runner.main import run
from continuity.store import faults
from continuity.store.paths import Store

store = Store(sys.argv[1])
automation = sys.argv[2]
try:
    run(Project(store), automation)
except Exception as error:
    faults.record(store, f"runner of {automation}", error)
    sys.exit(1)
