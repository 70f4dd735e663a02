"""A check in PowerShell fails if any of its statements does. These run wherever PowerShell is installed."""

import os
import shutil
import sys

import pytest

from continuity.system import shell_run

pytestmark = [pytest.mark.portable, pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")]

PYTHON = f"& '{sys.executable}' -S -c"
FAIL = f"{PYTHON} 'raise SystemExit(3)'"
PASS = f"{PYTHON} 'pass'"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    return lambda script: shell_run.run(script, str(tmp_path), os.environ, 120, shell="pwsh")


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (f"{FAIL}\n{PASS}", 3),
        (f"{FAIL} | Out-Null; {PASS}", 3),
        (f"if ($true) {{\n  $x = ({FAIL})\n  {PASS}\n}}", 3),
        (f"Get-Content missing.txt; {PASS}", 1),
        (f"no-such-program\n{PASS}", 1),
        (f"Test-Path missing.txt\n{PASS}", 1),
        ("(Get-Content a.txt) -eq 'two'", 1),
        ("Select-String two a.txt", 1),
        (f"{PASS}\nif (", 1),
    ],
    ids=lambda value: str(value).replace(PYTHON, "python"),
)
def test_it_fails(run, script, code):
    ran = run(script)
    assert not ran.passed
    assert ran.code == code


@pytest.mark.parametrize(("word", "known"), [("Test-Path", True), ("if", True), ("no-such-program", False)])
def test_what_it_can_start_with(word, known, tmp_path):
    assert shell_run.knows(word, str(tmp_path), "pwsh") == known


def test_it_passes_and_its_output_is_readable(run):
    script = f"""
        $env:WORD = '计费'  # a comment
        foreach ($each in 1, 2) {{
            {PYTHON} 'import os, sys; print(os.environ[sys.argv[1]], file=sys.stderr)' `
                WORD
        }}
        Test-Path a.txt; Select-String one a.txt |
            Out-Null
        Remove-Item missing.txt -ErrorAction SilentlyContinue
        Write-Output "$(Get-Content a.txt) 通过"
    """
    ran = run(script)
    assert ran.output.split() == ["计费", "计费", "True", "one", "通过"]
    assert ran.passed
