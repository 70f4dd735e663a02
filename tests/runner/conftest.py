import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from subprocess import PIPE

import pytest

from tests.agent import HOST, Agent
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


@pytest.fixture
def live_agent(project):
    """Makes a session whose host's process a command in its shell can find."""
    with ExitStack() as stack:

        def start(*arguments):
            waiting = project.env | {"HOOK": "echo; read _"}
            host = subprocess.Popen([HOST, *arguments], cwd=project.root, env=waiting, stdin=PIPE, stdout=PIPE)
            stack.enter_context(host).stdout.readline()
            return Agent(project.env, project.root, pid=host.pid)

        yield start
