"""What can be checked of the other systems' code from any one of them."""

import importlib.util
import os
import subprocess
import sys

import psutil
import pytest

from continuity.system import process


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX process groups")
def test_a_detached_process_survives_the_end_of_its_starters_group():
    starter = (
        "import os, subprocess, sys\n"
        "from continuity.system.process_tree import detachment\n"
        "subprocess.Popen([sys.executable, '-c', 'print(input())'], **detachment())\n"
        "os.killpg(0, 9)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", starter], start_new_session=True, **pipes) as host:
        assert host.wait() == -9
        assert host.communicate(b"still here\n")[0] == b"still here\n"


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
