"""Runs on every system, with no git and no shell."""

import os
import subprocess
import sys

import psutil
import pytest

from continuity.system import process
from tests.runner.helpers import column, hanging_hop, reported, script, statuses
from tests.support import CONTINUITY, Sandbox, wait_for

pytestmark = pytest.mark.portable

CHECK = "import os, sys\nprint('坏了' * os.path.exists('broken'))\nsys.exit(os.path.exists('broken'))\n"
BREAKAWAY_OK, KILL_ON_CLOSE = 0x800, 0x2000
JOB = """
import ctypes, struct, subprocess, sys
kernel = ctypes.WinDLL("kernel32")
job = kernel.CreateJobObjectW(None, None)
assert kernel.SetInformationJobObject(job, 9, struct.pack("16xI124x", int(sys.argv[1])), 144)
assert kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
subprocess.run(sys.argv[2:])
"""


@pytest.fixture
def sandbox(tmp_path):
    box = Sandbox(tmp_path, "商店 shop")
    yield box
    box.end_processes()


def test_a_run_with_a_rejected_step_gives_a_true_report(project):
    project.write("check.py", CHECK)
    project.program("check", sys.executable, "-Xutf8", "check.py")
    project.open_line("计费", steps=("甲", "乙", "丙"))
    script(project, {"writes": "a"}, {"writes": "broken"}, {"deletes": "broken"}, {"writes": "c"})
    hops = reported(project, "计费", "--verify", "check")
    assert column(hops, "status") == ["finished", "rejected", "finished", "finished"]
    assert column(hops, "step") == ["甲", "乙", "乙", "丙"]
    assert column(hops, "closed") == [["甲"], [], ["乙"], ["丙"]]
    assert column(hops, "check") == ["passed", "broken", "passed", "passed"]
    files = [None] * 4  # unknown, with no checkpoints
    if project.has_git:
        files = [["a"], ["broken"], ["broken"], ["c"]]
    assert column(hops, "files") == files
    assert "坏了" in project.journal("given")[2]["state"]
    assert "rejected" in project.run("report").stdout


def test_a_plan_is_ticked_and_keeps_its_line_endings(project):
    plan = project.write("docs/计划.md", "# 计划\r\n\r\n- [ ] 甲\r\n- [ ] 乙\r\n")
    script(project, {"writes": "a"}, {"writes": "b"})
    project.run("import", os.path.join("docs", "计划.md"), "--line", "plan")
    project.run("auto", "add", "plan", "--until-done")
    assert statuses(project.settled()) == ["finished", "finished"]
    assert plan.read_bytes().decode() == "# 计划\r\n\r\n- [x] 甲\r\n- [x] 乙\r\n"


def test_watch_follows_a_run_to_its_end(project):
    project.open_line(steps=("s1",))
    script(project, {"writes": "a"})
    project.run("auto", "add", "billing")
    assert "Nothing is running" in project.run("watch").stdout
    assert statuses(project.settled()) == ["finished"]


def test_a_killed_hosts_tools_are_ended(relay):
    hop, tool = hanging_hop(relay, until_done=False)
    psutil.Process(hop["process"]["pid"]).kill()
    wait_for(lambda: not process.is_alive(tool))


def test_cancelling_ends_the_host_and_its_tools(relay):
    hop, tool = hanging_hop(relay)
    relay.run("auto", "cancel", "--all")
    assert statuses(relay.settled()) == ["cancelled"]
    assert not process.is_alive(hop["process"])
    assert not process.is_alive(tool)


def test_a_cut_log_has_no_hole(relay):
    relay.stub_host("chatty")
    relay.run("auto", "add", "billing")
    [hop] = relay.settled()
    log = (relay.record / "logs" / f"{hop['id']}.log").read_bytes()
    assert log.startswith(b"[earlier output dropped]")
    assert b"\0" not in log


@pytest.mark.windows
def test_a_successor_that_would_end_with_its_host_is_left_to_its_user(relay):
    relay.stub_host("step")
    run_in_a_job(relay, KILL_ON_CLOSE)
    [hop] = relay.settled()
    assert hop["status"] == "manual"
    assert "would end with" in hop["reason"]


@pytest.mark.windows
def test_a_successor_outlives_a_host_whose_job_lets_it_go(relay):
    relay.stub_host("step")
    run_in_a_job(relay, KILL_ON_CLOSE | BREAKAWAY_OK)
    assert statuses(relay.settled()) == ["finished"]


def run_in_a_job(project, flags):
    host = [sys._base_executable, "-c", JOB, str(flags)]
    command = [CONTINUITY, "auto", "add", "billing"]
    subprocess.run([*host, *command], cwd=project.root, env=project.env, capture_output=True, timeout=120)
