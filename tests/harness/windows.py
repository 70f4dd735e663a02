"""The world of a test under `tests/wine`, which has already cut the network off, and ends whatever is left."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.harness.hosts import HOSTS
from tests.harness.model import Model
from tests.harness.sandbox import Process
from tests.harness.world import World

CODEBUDDY = Path("C:/cb/node_modules/@tencent-ai/codebuddy-code")
KEPT = ("COMPUTERNAME", "COMSPEC", "PATH", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "WINDIR")
MARK = "TEST_WORLD"
# What Wine leaves in outputs and logs when it fails by itself: its internal error, or a native program's crash.
CRASH = re.compile(
    rb"WinError 1359|wine: Unhandled|Unhandled (page fault|exception)|Fatal error\.|Internal CLR error"
    rb"|Assertion failed:|Native stack trace|(code=|status )(-?\d{9,10})\b"
)
TRIES = 3
# What matters of the batch file that npm makes on Windows.
SHIM = 'SET dp0=%~dp0\nSET "_prog=node"\nendLocal & "%_prog%"  "%dp0%\\{}" %*\n'


class _Sandbox:
    def __init__(self, folder):
        self._folder = folder
        self._children = []
        self.listener = socket.create_server(("127.0.0.1", 0))

    def start(self, argv, cwd, env, stdin=""):
        """Under Wine, PowerShell and Node say nothing without a console of their own."""
        name, *arguments = map(str, argv)
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        (folder / "stdin").write_bytes(stdin.encode())
        words = [shutil.which(name, path=env["PATH"]), *arguments]
        if name == "codebuddy":
            words[:1] = [shutil.which("node"), str(CODEBUDDY / "bin/codebuddy")]
        with open(folder / "stdin") as i, open(folder / "stdout", "w") as o, open(folder / "stderr", "w") as e:
            flags = subprocess.CREATE_NO_WINDOW
            child = subprocess.Popen(words, cwd=cwd, env=env, stdin=i, stdout=o, stderr=e, creationflags=flags)
        self._children.append(child)
        return Process(argv, child.pid, folder, child.poll)

    def processes(self):
        """Detached ones too, known by their environment. A console ends by itself."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_ours = process.environ().get(MARK) == str(self._folder.parent)
                if is_ours and "conhost" not in process.cmdline()[0]:
                    found.append(process)
        return found

    def has_crashed(self):
        return any((child.poll() or 0) >= 1 << 31 for child in self._children)

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error, OSError):
                process.kill()
        for child in self._children:
            child.kill()
            child.wait()


class WindowsWorld(World):
    """It has no git and no bash."""

    def __init__(self, root):
        self.root = root
        self.home = root / "用户 甲"
        self.bin = root / "bin"
        for folder in (self.home, self.bin, root / "tmp", root / "output"):
            folder.mkdir()
        self.env = {name: os.environ[name] for name in KEPT}
        self.env["PATH"] = os.pathsep.join([str(self.bin), os.environ["PATH"]])
        self.env |= dict.fromkeys(("TEMP", "TMP"), str(root / "tmp"))
        self.env |= dict.fromkeys(("USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(self.home))
        self.env |= {MARK: str(root), "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        self.sandbox = _Sandbox(root / "output")
        self.model = Model(self.sandbox.listener)
        self._hosts = {}

    def host(self, name):
        (self.bin / f"{name}.cmd").write_text(SHIM.format(os.path.relpath(CODEBUDDY / "bin" / name, self.bin)))
        return HOSTS[name](self)

    def repo(self, name="商店 项目"):
        path = self.root / name
        path.mkdir()
        (path / "README.md").write_text("# Shop\n")
        return path

    def powershell(self, script, cwd=None, **options):
        return self.run("pwsh", "-NoProfile", "-NonInteractive", "-Command", script, cwd=cwd, **options)

    def crash(self):
        """The sign that Wine has failed, if there is one."""
        if self.sandbox.has_crashed():
            return "a program's exit status"
        for path in self.root.rglob("*"):
            if path.is_file() and (path.suffix == ".log" or path.name in ("stdout", "stderr")):
                found = CRASH.search(path.read_bytes())
                if found:
                    return f"{found[0]} in {path}"
        return ""


def play(scenario, tmp_path_factory):
    """In a new world, and in another only if Wine is seen to have crashed in that. Any other failure stands."""
    for left in reversed(range(TRIES)):
        with contextlib.closing(WindowsWorld(tmp_path_factory.mktemp("world"))) as world:
            try:
                return scenario(world)
            except Exception as error:
                crash = world.crash()
                if getattr(error, "winerror", None) == 1359:
                    crash = "its internal error"
                if not (crash and left):
                    raise
        print(f"Wine crashed, going by {crash}; trying again.", file=sys.stderr)
    return None
