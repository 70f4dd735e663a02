"""The commands that `install` writes, for each shell."""

import shlex
import shutil
import subprocess

import pytest

from continuity import hosts
from continuity.ops.install import layouts, shells

WINDOWS = (r"C:\Users\张 三\venv\Scripts\python.exe", r"C:\Users\O'Neil’s $HOME\_data\hooks\launch.py")
MACOS = ("/Users/dev/Library/Application Support/v/bin/python", "/Users/dev/Application Support/hooks/launch.py")


def test_macos_paths_stay_whole():
    assert shlex.split(shells.hook_command("claude", "posix", *MACOS))[4:10] == [
        MACOS[0],
        "-I",
        "-S",
        "-Xutf8",
        MACOS[1],
        "claude",
    ]


def test_git_bash_gets_whole_paths_with_forward_slashes():
    words = shlex.split(shells.hook_command("claude", "bash", *WINDOWS))
    assert [words[4], words[8]] == [path.replace("\\", "/") for path in WINDOWS]


def test_powershell_calls_the_quoted_path():
    assert shells.hook_command("codex", "powershell", *WINDOWS) == (
        r"try { & 'C:\Users\张 三\venv\Scripts\python.exe' -I -S -Xutf8 "
        r"'C:\Users\O''Neil’’s $HOME\_data\hooks\launch.py' codex 2>$null } catch {}; exit 0"
    )


@pytest.mark.parametrize(("shell", "paths"), [("posix", MACOS), ("bash", MACOS), ("powershell", WINDOWS)])
def test_our_commands_are_known_again(shell, paths):
    command = shells.hook_command("codex", shell, *paths)
    assert shells.is_hook(command, "codex")
    assert not shells.is_hook(command, "gemini")
    assert shells.programs(command, "codex", shell) == paths
    assert shells.programs(f"{command}; touch x", "codex", shell) is None


@pytest.mark.parametrize("git_bash", [True, False])
def test_each_hosts_shell_on_windows(git_bash, tmp_path, monkeypatch):
    for name in ("cmd/git", "bin/bash.exe") if git_bash else ():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "cmd"))
    chosen = [shells.kind(layouts.load(name), "win32") for name in hosts.NAMES]
    assert chosen == ["bash" if git_bash else "powershell", "powershell", "powershell", "bash", "bash"]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish", "pwsh"])
def test_a_real_shell_takes_any_path_as_text_and_outlives_the_interpreter(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    python = tmp_path / '张 三\'s ’ $HOME `x` $(y) "z"' / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s|" "$@" $(wc -c); echo; echo noise >&2; exit 2\n')
    python.chmod(0o755)
    form = "powershell" if shell == "pwsh" else "posix"
    command = shells.hook_command("gemini", form, str(python), f"{python}/hooks/launch.py")
    assert shell == "pwsh" or "$HOME" not in command  # Gemini CLI would fill it in

    def run():
        done = subprocess.run([shell, "-c", command], input="x" * 300_000, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr

    assert run() == (0, f"-I|-S|-Xutf8|{python}/hooks/launch.py|gemini|300000|\n", "")
    python.unlink()
    assert run() == (0, "", "")
