"""`install`, `doctor` and `uninstall` know a way of taking hooks only through the `Installer` Protocol."""

import json
import os
from types import SimpleNamespace

import pytest

from continuity.hosts.setup import Hook
from continuity.ops import doctor
from continuity.ops.install import add, installers, layouts, remove, shells
from tests.install.helpers import hosts_files, installed_hosts


def installed(place, text):
    if not text:
        return []
    command = json.loads(text.removeprefix("export default "))
    return [Hook(event=event, command=command, wired=True) for event in place.host.events]


def write_script(plan, place):
    plan.write(place.path, f"export default {json.dumps(shells.command_for(place.host))}", "a script")


SCRIPT = SimpleNamespace(
    add=write_script,
    remove=lambda plan, place: plan.discard(place.path, "our script"),
    installed=installed,
    neighbours=lambda host, path, event: [],
)


@pytest.fixture
def box(sandbox, monkeypatch):
    """In which every host takes its hooks as a script, which is not JSON."""
    load = layouts.load

    def as_script(name):
        host = load(name)
        host.installer = "script"
        host.installer_options = None
        host.settings = f"plugins/{name}.js"
        return host

    monkeypatch.setattr(layouts, "load", as_script)
    monkeypatch.setitem(installers.STYLES, "script", SCRIPT)
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    return sandbox


def test_another_style_needs_no_other_change(box):
    root = str(box.root)
    before = hosts_files(box)

    add.install(root, ["gemini"], add.Choices())
    assert (box.root / ".gemini/plugins/gemini.js").is_file()
    assert installed_hosts(root) == ["gemini"]
    assert box.git("status", "--porcelain") == "?? .continuity/"

    diagnosis = doctor.examine(root)
    assert not diagnosis.faulty
    assert [hook.event for hook in diagnosis.hooks if hook.milliseconds] == list(layouts.load("gemini").events)

    remove.uninstall(root, [])
    assert hosts_files(box) == before
