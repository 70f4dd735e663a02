import os
import shutil
import stat
from contextlib import contextmanager
from pathlib import Path

from continuity.git.checkpoints.store import Checkpoints
from tests.support import Sandbox

LINES = "".join(f"line {number}\n" for number in range(1, 31))
_TOOLS = {name: shutil.which(name) for name in ("sed", "tr", "grep", "basename", "ssh-keygen")}


class Shop(Sandbox):
    def __init__(self, folder):
        super().__init__(folder)
        for name, path in _TOOLS.items():
            if path and not (self.bin / name).exists():
                (self.bin / name).symlink_to(path)
        self.write("long.txt", LINES)
        self.commit()
        self.checkpoints = self.checkpoints_of(self.root)
        self.spans = []

    def checkpoints_of(self, tree):
        return Checkpoints(str(self.folder / "checkpoints"), str(tree), (".continuity",))

    @contextmanager
    def hop(self):
        before = self.checkpoints.take().id
        yield
        self.spans.append((before, self.checkpoints.take().id))

    def changed(self):
        return self.checkpoints.changed(*self.spans[-1])

    def edit(self, number, text, path="long.txt"):
        file = self.root / path
        lines = file.read_bytes().splitlines(keepends=True)
        lines[number - 1] = lines[number - 1].replace(lines[number - 1].rstrip(), text.encode())
        file.write_bytes(b"".join(lines))

    def hook(self, name, script):
        self.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def status(self, cwd=None):
        rows = self.git("status", "--porcelain=v1", "--branch", "--no-renames", "-uall", cwd=cwd)
        return rows.splitlines()[1:]

    def repository(self, path):
        folder = self.write(Path(path, "inner.txt"), "inner\n").parent
        self.git("init", "-q", "-b", "main", cwd=folder)
        self.commit(cwd=folder)
        return folder

    def submodule(self, name):
        origin = self.repository(self.folder / "origin")
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, name)
        self.commit()


def contents(folder, skip=(".git",)):
    """Each file's bytes and whether it is a program, and each link's target."""
    found = {}
    for entry in os.scandir(folder):
        if entry.name in skip:
            continue
        if entry.is_symlink():
            found[entry.name] = os.readlink(entry)
        elif entry.is_dir():
            found |= {f"{entry.name}/{path}": value for path, value in contents(entry, skip).items()}
        else:
            found[entry.name] = (Path(entry).read_bytes(), bool(entry.stat().st_mode & stat.S_IXUSR))
    return found
