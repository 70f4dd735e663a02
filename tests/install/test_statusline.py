import json
import subprocess

import pytest

from tests.install.helpers import SETTINGS, fire, load, transcript
from tests.support import CONTINUITY


@pytest.fixture
def box(sandbox):
    sandbox.run("install", "claude", "--statusline")
    sandbox.open_line("计费线")
    fire(sandbox, "claude", "UserPromptSubmit", prompt="continuity state --line 计费线")
    return sandbox


def payload(box, size, session="s1", window=1_000_000):
    where = {"cwd": str(box.root), "transcript_path": transcript(box, size) if size else ""}
    return json.dumps({"session_id": session, **where, "context_window": {"context_window_size": window}})


@pytest.mark.parametrize(
    ("size", "window", "shown"),
    [
        (178_000, 1_000_000, "59% to handoff"),
        (260_000, 1_000_000, "86% to handoff | tier 2: finish the step"),
        (900_000, 1_000_000, "100% to handoff | tier 3: hand off"),
        (100_000, 200_000, "70% to handoff | tier 1"),
    ],
)
def test_line_tier_and_lock(box, size, window, shown):
    before = box.rows("sessions")
    done = box.run("statusline", stdin=payload(box, size, window=window), cwd=box.home)
    assert done.stdout == f"计费线 | {shown} | lock free\n"
    assert box.rows("sessions") == before


def test_the_lock_is_ours_or_named(box):
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(box.root / "vat.py")}, "tool_use_id": "1"}
    fire(box, "claude", "PreToolUse", **edit)
    assert box.run("statusline", stdin=payload(box, 0)).stdout == "计费线 | lock held\n"
    assert box.run("statusline", stdin=payload(box, 0, "s2")).stdout == "no line | lock held by 计费线\n"
    assert box.json("statusline")["lock"] == "计费线"


@pytest.mark.parametrize("stdin", ["", "[]", "{", '{"session_id": null, "cwd": 3}', '{"cwd": "\\u0000"}'])
def test_any_input_will_do(project, stdin):
    assert project.run("statusline", stdin=stdin).stdout == "no line | lock free\n"


def test_it_does_not_wait_for_input_that_never_comes(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([CONTINUITY, "statusline"], cwd=project.root, env=project.env, **pipes) as process:
        assert process.wait(30) == 0
        assert process.stdout.read() == b"no line | lock free\n"


def test_it_never_fails(sandbox):
    assert sandbox.run("statusline").stdout == ""
    sandbox.write(".git/continuity/state.db", "")
    assert "continuity doctor" in sandbox.run("statusline").stdout


def test_the_installed_command_ignores_the_projects_modules(box):
    box.write("json.py", "raise SystemExit(2)")
    command = load(box.root / SETTINGS["claude"])["statusLine"]["command"]
    options = {"cwd": box.root, "env": box.env, "capture_output": True, "encoding": "utf-8"}
    assert subprocess.run(["sh", "-c", command], input=payload(box, 3000), **options).stdout.startswith("计费线 | 1% ")
