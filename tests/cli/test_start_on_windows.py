"""`start` in a console that nobody sees."""

import json
import subprocess
import sys

import pytest

from tests.support import CHECKOUT, CONTINUITY, SLOWNESS

pytestmark = [pytest.mark.windows, pytest.mark.portable]


def test_a_handoff_opens_the_next_session_with_the_same_arguments(lines):
    lines.write(lines.home / "sessions", json.dumps(["handed_off()", "stop(bound()); sys.exit(3)"]))
    lines.program("claude", sys.executable, "-S", "-Xutf8", str(CHECKOUT / "tests" / "stub_terminal_host.py"))
    command = [CONTINUITY, "start", "billing", "--host", "claude", "--", "--model", "a&b"]
    options = {"cwd": lines.root, "env": lines.env, "creationflags": subprocess.CREATE_NO_WINDOW}
    assert subprocess.run(command, timeout=120 * SLOWNESS, **options).returncode == 3
    assert [session["argv"][-2:] for session in lines.journal("start")] == [["--model", "a&b"]] * 2
