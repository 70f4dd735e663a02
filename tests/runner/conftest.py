import shutil
import subprocess
import tempfile

import pytest

from tests.runner.helpers import configure


@pytest.fixture
def relay(project):
    project.open_line(steps=("s1", "s2", "s3"))
    configure(project)
    return project


@pytest.fixture
def tmux(project):
    """The project's commands run as if inside a tmux server of their own."""
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        command = ["tmux", "-S", f"{folder}/socket", "-f", "/dev/null"]
        subprocess.run([*command, "new-session", "-d", "sleep 300"], env=project.env, check=True)
        project.env["TMUX"] = f"{folder}/socket,0,0"
        yield command
        subprocess.run([*command, "kill-server"], env=project.env, check=True)
