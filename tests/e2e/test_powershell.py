"""The installed command and the installed hooks, in Windows' own shells and in code page 936."""

import json
import os
import subprocess
import sys

import pytest

from continuity.ops.install import layouts, shells
from continuity.rules.anchor import anchored_names
from continuity.text import quote_on_windows
from tests.support import CHECKOUT
from tests.system.test_windows_text import WORDS

pytestmark = pytest.mark.windows


def project(world, *options):
    repo = world.repo()
    world.run("continuity", "init", cwd=repo)
    world.run("continuity", "handoff", "计费", "--goal", "按项取整", "--next", "改税率", *options, cwd=repo)
    return repo


def in_utf8(world, script, repo):
    """What the script gives, by way of a file."""
    world.powershell(f"& {{ {script} }} | Set-Content -Encoding utf8 ../result", repo)
    return (world.root / "result").read_text("utf-8-sig").splitlines()


def test_chinese_survives_being_captured(world):
    script = """
        [Console]::OutputEncoding.CodePage
        "$(continuity gen-prompt 计费)"
        (continuity state --json | ConvertFrom-Json).lines[0].name
        "$(continuity done 没有 2>&1)"
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new()
        "$(continuity gen-prompt 计费)"
    """
    page, prompt, name, refusal, prompt_in_utf8 = in_utf8(world, script, project(world))
    assert page == "936"
    assert anchored_names(prompt)[0][0] == "计费"
    assert name == "计费"
    assert "No line is named '没有'" in refusal
    assert anchored_names(prompt_in_utf8)[0][0] == "计费"


def test_a_handoff_comes_whole_through_a_pipe_or_is_refused(world):
    repo = project(world)
    script = """
        "## Next`n- 第二步" | continuity handoff 计费 -
        continuity log 计费 --show 1 | continuity handoff 计费 -
        $OutputEncoding = [Text.Encoding]::ASCII
        "## Next`n- 第三步" | continuity handoff 计费 -
    """
    ran = world.powershell(script, repo, check=False)
    assert "Sealed 计费: version 3" in ran.stdout  # what is not captured stays UTF-8
    assert "stdin:2: characters have been turned into question marks" in ran.stderr
    assert "第二步" in world.run("continuity", "log", "计费", "--show", "2", cwd=repo).stdout
    assert "改税率" in (repo / ".continuity/lines/计费.md").read_text("utf-8")


def test_a_bundle_that_was_saved_without_its_chinese_is_not_sealed(world):
    repo = project(world)
    bundle = repo / ".continuity/lines/计费.md"
    bundle.write_bytes(bundle.read_text("utf-8").encode("ascii", "replace"))
    assert "turned into question marks" in world.run("continuity", "handoff", "计费", cwd=repo, check=False).stderr


def test_done_runs_the_check_in_powershell(world):
    repo = project(world, "--verify", "python -c 'exit(1)'\npython -V")
    ran = world.run("continuity", "done", "计费", cwd=repo, check=False)
    assert ran.stderr.startswith("PowerShell> python -c")
    assert "The check failed with exit status 1" in ran.stderr


def test_a_check_that_an_agent_ran_in_git_bash_is_run_in_no_other_shell(world):
    repo = project(world)
    world.run("continuity", "install", "codebuddy", cwd=repo)
    bundle = repo / ".continuity/lines/计费.md"

    def fire(event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo), **fields}
        launcher = CHECKOUT / "hooks/launch.py"
        world.run("python", "-I", "-S", launcher, "codebuddy", cwd=repo, stdin=json.dumps(payload))

    fire("UserPromptSubmit", prompt="continuity state --line 计费")
    fire("PreToolUse", tool_name="Bash", tool_input={"command": "echo 1"})
    fire("PreToolUse", tool_name="PowerShell", tool_input={"command": "echo 2"})
    fire("PreToolUse", tool_name="Write", tool_input={"file_path": "/c" + bundle.as_posix()[2:]})
    bundle.write_text("---\nverify: echo 1\n---\n## Goal\n按项取整\n## Next\n## Done\n- 改税率\n", "utf-8")
    fire("Stop")
    ran = world.run("continuity", "done", "计费", cwd=repo, check=False)
    assert "written for Git Bash" in ran.stdout
    assert ran.returncode == 1
    world.powershell("continuity handoff 计费 --verify 'echo 1'", repo)
    assert "its check passed" in world.run("continuity", "done", "计费", cwd=repo).stdout


def test_doctor_tries_the_hooks_in_powershell(world):
    repo = project(world)
    world.run("continuity", "install", "workbuddy", cwd=repo)
    assert "answers a sample event" in world.run("continuity", "doctor", cwd=repo, check=False).stdout


def test_one_hook_command_serves_cmd_and_powershell(world):
    folder = world.repo("张 三's (工具)")
    launcher = folder / "launch.py"
    launcher.write_text("import sys; print(sys.argv[1], sys.stdin.read()); sys.exit(2)")
    kinds = shells.kinds(layouts.load("codex"))
    for python, printed in ((sys.executable, "codex {}"), (str(folder / "gone.exe"), "")):
        command = shells.hook_command("codex", kinds, python, str(launcher))
        assert world.powershell(command, stdin="{}").stdout.strip() == printed
        # As Codex starts it: whole, between one more pair of quotes.
        ran = subprocess.run(f'{os.environ["COMSPEC"]} /C "{command}"', input=b"{}", capture_output=True)
        assert ran.stdout.strip() == printed.encode()
        assert ran.returncode == 0


def test_what_we_suggest_is_quoted_for_powershell(world):
    words = " ".join(quote_on_windows(word, is_bash=False) for word in WORDS)
    ran = world.powershell(f"python -c 'import json, sys; print(json.dumps(sys.argv[1:]))' {words}")
    assert json.loads(ran.stdout) == WORDS
