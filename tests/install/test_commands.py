"""The commands that `install` writes, for each shell."""

import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from continuity import hosts
from continuity.ops.install import layouts, shells

WINDOWS = (r"C:\Users\张 三\venv\Scripts\python.exe", r"C:\Users\O'Neil’s $HOME\_data\hooks\launch.py")
MACOS = ("/Users/dev/Library/Application Support/v/bin/python", "/Users/dev/Application Support/hooks/launch.py")


def test_the_posix_command_never_changes():
    """Codex trusts a hook by its command's hash."""
    assert shells.hook_command("codex", ["posix"], *MACOS) == (
        f"test -x '{MACOS[0]}' && '{MACOS[0]}' -I -S -Xutf8 '{MACOS[1]}' codex 2>/dev/null "
        "|| cat >/dev/null 2>&1 || true"
    )


def test_git_bash_gets_whole_paths_with_forward_slashes():
    words = shlex.split(shells.hook_command("claude", ["bash", "powershell"], *WINDOWS), comments=True)
    assert [words[7], words[11]] == [path.replace("\\", "/") for path in WINDOWS]


def test_powershell_calls_the_quoted_path():
    assert shells.hook_command("codex", ["powershell"], *WINDOWS) == (
        r"try { & 'C:\Users\张 三\venv\Scripts\python.exe' -I -S -Xutf8 "
        r"'C:\Users\O''Neil’’s $HOME\_data\hooks\launch.py' codex 2>$null } catch {}; exit 0"
    )


@pytest.mark.parametrize("name", hosts.NAMES)
@pytest.mark.parametrize(("platform", "paths"), [("darwin", MACOS), ("win32", WINDOWS)])
def test_our_commands_are_known_again(name, platform, paths):
    kinds = shells.kinds(layouts.load(name), platform)
    command = shells.hook_command("codex", kinds, *paths)
    assert shells.is_hook(command, "codex")
    assert not shells.is_hook(command, "gemini")
    assert shells.programs(command, "codex", kinds) == paths
    assert shells.programs(f"{command}; touch x", "codex", kinds) is None


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return str(path)


def picked():
    return [shells.on_windows(layouts.load(name)) for name in ("claude", "codex", "gemini", "codebuddy", "workbuddy")]


def test_each_hosts_shell_on_windows(tmp_path, monkeypatch):
    extension = sysconfig.get_config_var("EXE")
    monkeypatch.setenv("PATH", str(tmp_path / "cmd"))
    pwsh = program(tmp_path / f"cmd/pwsh{extension}")
    assert picked() == [pwsh] * 5
    own = program(Path.home() / ".workbuddy/binaries/PortableGit/versions/1.2.0/bin/bash.exe")
    assert picked() == [pwsh, pwsh, pwsh, pwsh, own]
    program(tmp_path / f"cmd/git{extension}")
    gits = program(tmp_path / "bin/bash.exe")
    assert picked() == [gits, pwsh, pwsh, gits, own]
    named = program(tmp_path / "other/bash.exe")
    monkeypatch.setenv("CODEBUDDY_CODE_GIT_BASH_PATH", named)
    assert picked() == [gits, pwsh, pwsh, named, named]
    monkeypatch.setenv("CODEBUDDY_CODE_SHELL", "powershell")
    assert picked() == [gits, pwsh, pwsh, pwsh, pwsh]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("shell", "kinds"),
    [
        *[(shell, ["posix"]) for shell in ("sh", "bash", "zsh", "fish")],
        ("bash", ["bash", "powershell"]),
        ("pwsh", ["bash", "powershell"]),
        ("pwsh", ["cmd", "powershell"]),
        ("pwsh", ["powershell"]),
    ],
)
def test_a_real_shell_takes_any_path_as_text_and_outlives_the_interpreter(shell, kinds, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    python = tmp_path / '张 三\'s ’ $HOME `x` $(y) "z"' / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s|" "$@" $(wc -c); echo; echo noise >&2; exit 2\n')
    python.chmod(0o755)
    command = shells.hook_command("gemini", kinds, str(python), f"{python}/hooks/launch.py")
    assert "powershell" in kinds or "$HOME" not in command  # Gemini CLI would fill it in

    def run():
        done = subprocess.run([shell, "-c", command], input="x" * 300_000, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr

    assert run() == (0, f"-I|-S|-Xutf8|{python}/hooks/launch.py|gemini|300000|\n", "")
    python.unlink()
    assert run() == (0, "", "")
