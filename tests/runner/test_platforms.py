"""What can be checked of the other systems' code from any one of them."""

import importlib.util
import os
import subprocess
import sys

import psutil
import pytest

from continuity.ops.automations import processes
from continuity.system import process


def test_on_windows_a_runner_leaves_the_console_and_the_hosts_job():
    detached, own_group, breaks_away = 0x8, 0x200, 0x1000000
    assert processes.detachment("win32") == {"creationflags": detached | own_group | breaks_away}
    assert processes.detachment("darwin") == {"start_new_session": True}


@pytest.mark.parametrize("platform", ["win32", "darwin", sys.platform])
def test_liveness_is_never_probed_with_a_signal(platform, monkeypatch):
    spec = importlib.util.spec_from_file_location("as_elsewhere", process.__file__)
    elsewhere = importlib.util.module_from_spec(spec)
    assert psutil.Process()  # loaded as what this system really is
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr(os, "kill", lambda *_: pytest.fail("on Windows that is Ctrl+C"))
        spec.loader.exec_module(elsewhere)
        identity = elsewhere.identify(child.pid)
        assert elsewhere.is_alive(identity) is True
        assert elsewhere.is_alive(identity | {"start": identity["start"] - 100}) is False
        child.communicate(b"\n")
        assert elsewhere.is_alive(identity) is False
    monkeypatch.undo()
