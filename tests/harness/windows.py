"""The world of a test under `tests/wine`, which has already cut the network off, and ends whatever is left."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.harness.hosts import HOSTS
from tests.harness.model import Model
from tests.harness.sandbox import TIMEOUT, Process
from tests.harness.world import World

CODEBUDDY = Path("C:/cb/node_modules/@tencent-ai/codebuddy-code")
KEPT = ("COMPUTERNAME", "COMSPEC", "PATH", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "WINDIR")
MARK = "TEST_WORLD"
WINES_OWN = ("conhost.exe", "explorer.exe", "rpcss.exe")
# What matters of the batch file that npm makes on Windows.
SHIM = 'SET dp0=%~dp0\nSET "_prog=node"\nendLocal & "%_prog%"  "%dp0%\\{}" %*\n'


def why_it_cannot_run():
    if not CODEBUDDY.exists():
        return "it needs tests/wine, where nothing reaches the network"
    return None


def _keep_node_from_wmi():
    """Wine 8's wbemprox.dll now and then crashes CodeBuddy as it starts. It does without."""
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\AppDefaults\node.exe\DllOverrides") as key:
        winreg.SetValueEx(key, "wbemprox", 0, winreg.REG_SZ, "")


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
        """Detached ones too, known by their environment."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_ours = process.environ().get(MARK) == str(self._folder.parent)
                if is_ours and not process.cmdline()[0].lower().endswith(WINES_OWN):
                    found.append(process)
        return found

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
        _keep_node_from_wmi()
        (self.bin / f"{name}.cmd").write_text(SHIM.format(os.path.relpath(CODEBUDDY / "bin" / name, self.bin)))
        return HOSTS[name](self)

    def repo(self, name="商店 项目"):
        path = self.root / name
        path.mkdir()
        (path / "README.md").write_text("# Shop\n")
        return path

    def wait_idle(self, timeout=TIMEOUT):
        """Looking is dear under Wine, and a process that is just starting may be missed once."""
        deadline = time.monotonic() + timeout
        quiet = 0
        while quiet < 3:
            assert time.monotonic() < deadline, f"running: {self.sandbox.processes()}"
            time.sleep(0.5)
            quiet += 1
            if self.sandbox.processes():
                quiet = 0

    def powershell(self, script, cwd=None, **options):
        return self.run("pwsh", "-NoProfile", "-NonInteractive", "-Command", script, cwd=cwd, **options)
