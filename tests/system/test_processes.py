"""Identities, clocks and supervision, on whichever system this runs."""

import os
import subprocess
import sys
import time

import pytest

from continuity.system import clock, process
from continuity.system.supervising import supervise
from tests.support import wait_for

ORPHAN = """
import subprocess, sys, time
nowhere = subprocess.DEVNULL
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], stdout=nowhere, stderr=nowhere).pid)
"""


@pytest.mark.posix
def test_a_detached_process_survives_the_end_of_its_starters_group():
    starter = (
        "import os, sys\n"
        "from continuity.system import detaching\n"
        "print(detaching.start([sys.executable, '-c', 'import time; time.sleep(60)'], {}), flush=True)\n"
        "os.killpg(0, 9)"
    )
    host = subprocess.run([sys.executable, "-c", starter], start_new_session=True, capture_output=True)
    assert host.returncode == -9
    time.sleep(0.2)
    assert process.identify(int(host.stdout))
    os.kill(int(host.stdout), 9)


def test_a_process_is_known_by_its_start_boot_and_machine():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        identity = process.identify(child.pid)
        assert identity["boot"]
        assert process.is_alive(identity) is True
        assert process.is_alive(identity | {"start": identity["start"] - 100}) is False
        assert process.is_alive(identity | {"boot": "earlier"}) is False
        assert process.is_alive(identity | {"space": "@elsewhere"}) is None
        assert process.is_alive(identity | {"boot": "other", "space": "@elsewhere"}) is None
        child.communicate(b"\n")
        assert process.is_alive(identity) is False


def test_an_identity_that_the_first_release_stored_off_linux_is_still_judged():
    identity = process.identify(os.getpid()) | {"boot": "", "space": sys.platform}
    assert process.is_alive(identity) is True
    assert process.is_alive(identity | {"start": 1}) is False


def test_the_clock_counts_seconds():
    then = clock.moment()
    time.sleep(0.3)
    now = clock.moment()
    assert clock.elapsed(then, now) == pytest.approx(now["wall"] - then["wall"], abs=0.25)


def test_a_commands_orphans_end_with_it(tmp_path):
    ran = supervise([sys.executable, "-c", ORPHAN], tmp_path, os.environ, 120)
    assert ran.passed
    assert wait_for(lambda: process.identify(int(ran.output)) is None)


def test_a_command_is_ended_at_its_time_limit(tmp_path):
    ran = supervise([sys.executable, "-c", "import time; time.sleep(300)"], tmp_path, os.environ, 3)
    assert ran.timed_out
