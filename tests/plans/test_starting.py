"""`start PLAN`."""

import pytest

pytest.importorskip("termios")

from tests.cli import test_start

start = test_start.start


def test_a_plan_is_opened_as_a_line_and_its_check_is_shown_but_not_approved(lines, start):
    plan = lines.write("beds.md", "Check: `make test`\n\n- [ ] dig\n")
    session = "s = new_session(); s.prompt(sys.argv[1]); s.shell('continuity handoff beds --done 1'); stop(s)"
    screen = start(session, typed="continuity start beds.md")
    assert screen.status() == 0
    assert "make test" in screen.text
    assert "[x] dig" in plan.read_text()
    assert lines.rows("approvals") == []
