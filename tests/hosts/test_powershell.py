"""What a PowerShell command does, and the spellings of a Windows path."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity.hosts import claude
from continuity.shell import powershell
from continuity.shell.classify import effect_of, only_commits, own_commands
from continuity.system import programs, windows_paths

READERS = r"""
Get-ChildItem
get-childitem -Recurse -Filter *.py | Select-Object -First 5 -ExpandProperty FullName
Get-Content .\src\计费.py -TotalCount 40 -Encoding UTF8
git status 2>$null
git.exe log --oneline -5 2>&1 | Out-String
Select-String -Path *.py -Pattern 'a > b; rm x'
gci | ? { $_.Length -gt 1kb -and $_.Name -like "*.py" } | % { $_.Name.ToLower() }
ls | ForEach-Object Name
ls | select Name, @{Name='KB'; Expression={[math]::Round($_.Length / 1KB, 2)}} | ft -AutoSize
if (Test-Path a) { cat a } elseif (-not (Test-Path b)) { 'no' } else { Write-Host "none in $PWD" }
foreach ($f in Get-ChildItem) { "$($f.Name): $((Get-Content $f).Count)" }
$rows = Get-Content a; $rows[10..20]
$i = 0; Get-Content a | % { $i++; '{0,4}: {1}' -f $i, $_ }
for ($i = 0; $i -lt 3; $i += 1) { $i }
(Get-Content a -Raw) -replace 'a', 'b'
[Console]::OutputEncoding = [System.Text.UTF8Encoding]::new($false); Get-Content a
[IO.File]::ReadAllText('a')
$env:PYTHONUTF8 = '1'; continuity state
Set-Location src; rg -n "a|b" && echo found || echo none
ls # ; rm a
ls <# rm a #> -Force *> $null
Write-Output ‘it’’s; rm a’
echo a`;rm b
& git diff
& 'C:\Users\张 三\venv\Scripts\continuity.exe' state --line 计费
try { Get-Item a -ErrorAction Stop } catch { $_.Exception.Message }
Get-Date; Start-Sleep -Seconds 2
powershell -NoProfile -Command 'Get-ChildItem'
bash -c 'ls | wc -l'
""".strip().split("\n")

WRITERS = r"""
Set-Content a x
'x' > a
$x>a
ls 2>> a
ls | Out-File a
ls | Remove-Item
ls | % { Remove-Item $_ }
ls | % Delete
ls | % { $_.Delete() }
(ls).ForEach('Delete')
(Get-Item a).'Delete'()
Write-Output (Get-Item a).Delete()
(Get-Item a).IsReadOnly = $true
[IO.File]::WriteAllText('a', 'x')
[IO.StreamWriter]::new('a')
echo "$(rm a)"
echo a$(rm b)
echo @(rm a)
$x = rm a
$x = 'a'; rm a
@{a = rm b}
if (Test-Path a) { 1 } else { del a }
return rm a
ls & rm a
${C:\a} = 'x'
$env:GIT_EXTERNAL_DIFF = 'x'; git diff
& $program
& "$folder\git" status
. .\setup.ps1
.\cat.ps1
2to3 -w a
7z x a
Invoke-Expression 'ls'
function ls { rm a }; ls
set x 1
sort.exe a /O b
curl http://localhost/ -OutFile a
git commit -m x
cmd /c dir
git log --% --output=a
echo ` > a
echo -a`;rm b
echo ]>a
-a#(rm a)
echo 'open
ls )
continuity done x
pwsh -Command 'rm a'
""".strip().split("\n")


def effect(line, **options):
    return effect_of(line, "powershell", **options)


@pytest.mark.parametrize("line", [*READERS, "Get-Content a `\r\n  -Raw |\r\n  Measure-Object", "@'\n$(rm a)\n'@"])
def test_reads(line):
    assert not effect(line).writes


@pytest.mark.parametrize("line", [*WRITERS, "ls\rrm a", '@"\n$(rm a)\n"@', "ls #\nrm a"])
def test_writes(line):
    assert effect(line).writes


@pytest.mark.parametrize(
    "line",
    [
        r"Set-Content docs\a.md x",
        r"Set-Content -Value $text -Encoding utf8 -LiteralPath 'docs\a.md'",
        r"set-content -Force -NoNewline docs/a.md x",
        r"Add-Content -Enc utf8 -Pat:docs\a.md -Value 'x', 'y'",
        "@'\n## Next\n- rm x > y\n'@ | Out-File -Append -FilePath \"docs\\a.md\"",
        r"(Get-Content b) -replace 'x', 'y' | Set-Content docs\a.md",
        r"'x' >> docs\a.md",
        r"ls | Tee-Object FileSystem::docs\a.md",
    ],
)
def test_the_only_file_written(line):
    found = effect(line)
    assert found.paths == ["docs/a.md"]
    assert found.only_paths


@pytest.mark.parametrize(
    ("line", "path"),
    [
        (r"$p = 'docs\a.md'; Set-Content $p x", "docs/a.md"),
        (r"cd docs; Set-Content a.md x", "docs/a.md"),
        (r"Set-Content $env:ELSEWHERE\a.md x", "other/a.md"),
        (r'Set-Content "$PWD\a.md" x', "a.md"),
        (r"Remove-Item -Recurse b, ..\other\a", "../other/a"),
        (r"Copy-Item -Destination ..\other -Path a", "../other"),
        (r"Move-Item a ..\other", "../other"),
        (r"New-Item -ItemType File -Path ..\other -Name a", "../other/a"),
        (r"Push-Location -Path ..\other; npm install", "../other"),
    ],
)
def test_where_else_it_may_write(line, path, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", "other")
    found = effect(line)
    assert os.path.normpath(path) in map(os.path.normpath, [*found.paths, *found.places])
    assert not found.only_paths


@pytest.mark.parametrize(
    ("line", "kind"),
    [("gc -Raw a", "read"), ("sls x a", "search"), ("dir", "look"), ("Start-Sleep 5", "wait"), ("pytest", "command")],
)
def test_kinds(line, kind):
    assert effect(line, reads_files=True).kind == kind


@pytest.mark.parametrize(
    "line",
    [
        "continuity handoff 计费 -",
        "@'\n## Next\n'@ | Continuity.EXE handoff '计费' -",
        r'& "C:\my venv\Scripts\continuity.exe" handoff "计费" -',
        r"$out = .\.venv\Scripts\python.exe -m continuity handoff 计费 - 2>&1",
    ],
)
def test_our_own_commands(line):
    assert own_commands(effect(line).commands) == [("handoff", "计费", "-")]


def test_committing():
    assert only_commits("git add -A 2>$null; git commit -m @'\nRound\n'@", "powershell")


def test_the_tools_name_chooses_the_shell():
    arguments = {"command": "Get-ChildItem"}
    assert not claude.call("PowerShell", arguments, "", os.getcwd()).writes
    assert claude.call("Bash", arguments, "", os.getcwd()).writes


def test_it_is_loaded_only_for_powershell():
    code = "import sys; from continuity.hosts import claude; claude.call('Bash', {'command': 'rm a'}, '', '.');"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code} print(*sys.modules)"], text=True)
    assert "continuity.shell.classify" in loaded
    assert "powershell" not in loaded


PIECES = st.sampled_from(
    [
        *("ls", "echo", "cat a", "zap", "zap b", "$x", "$x = ", "1", "-eq", ".Name", "if ", "else", "%", "@{a=", "a"),
        *(" ", " ", " ", ";", "|", "&", "&&", "\n", "\r", ",", ".", "(", ")", "{", "}", "$(", "@(", "[", "]", "[int]"),
        *("'", '"', "‘", "”", "`", "#", "<#", "#>", "@'\n", "\n'@", '@"\n', '\n"@', ">", "2>", "$null", "${", "$", "-"),
    ]
)
LINES = st.lists(PIECES, max_size=14).map("".join)


@settings(max_examples=500)
@given(st.one_of(LINES, st.text()))
def test_any_text_gets_an_answer(line):
    found = effect(line)
    assert found.writes or not found.only_paths


@given(st.text(st.characters(exclude_characters="\r")))
def test_quoted_text_stays_text(text):
    doubled = "".join(char * 2 if char in "'‘’‚‛" else char for char in text)
    script = powershell.split(f"echo '{doubled}'")
    assert [[word.values for word in command.words] for command in script.commands] == [[["echo"], [text]]]
    assert not script.opaque


@given(st.sampled_from(READERS), st.sampled_from(WRITERS), st.sampled_from(["{}", "& {{ {}\n}}", '"$({}\n)"']))
def test_a_write_is_seen_after_any_read_and_within_any_brackets(reader, writer, frame):
    assert effect(f"{reader}\n{frame.format(writer)}").writes


@pytest.mark.parametrize("start", ["(", '"$(', '@"\n$(', "a,", "$a.b", "'", "$a='x';$a", "<#", "[", "1."])
def test_long_lines_end(start):
    assert effect(start * 20_000 + "\nrm a").writes


# Prints each line that PowerShell's own parser accepts, and in which it finds `zap` or a redirection to a file.
JUDGE = """
$rows = Get-Content -Raw -Encoding utf8 $env:LINES | ConvertFrom-Json
$acts = {
    ($args[0].GetType().Name -eq 'CommandAst' -and $args[0].GetCommandName() -eq 'zap') -or
    ($args[0].GetType().Name -eq 'FileRedirectionAst' -and $args[0].Location.Extent.Text -ne '$null')
}
foreach ($row in $rows) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($row, [ref]$null, [ref]$errors)
    if (-not $errors -and $tree.Find($acts, $true)) { ConvertTo-Json $row -EscapeHandling EscapeNonAscii }
}
"""


@pytest.mark.portable
@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_itself_finds_no_write_in_what_we_call_a_read(tmp_path):
    reads = ["zap"]  # to show that the judge is awake

    @settings(max_examples=1500, suppress_health_check=list(HealthCheck))
    @given(LINES, st.sampled_from(["", "echo ", "echo a", "$x"]))
    def collect(line, start):
        if not effect(start + line).writes:
            reads.append(start + line)

    collect()
    (tmp_path / "lines").write_text(json.dumps(reads))
    command = [shutil.which("pwsh"), "-NoProfile", "-Command", JUDGE]
    env = os.environ | {"LINES": str(tmp_path / "lines")}
    found = subprocess.check_output(command, env=env, text=True, **programs.APART)
    assert found.splitlines() == ['"zap"']


@pytest.mark.parametrize(
    "spelling",
    [
        "/c/项 目/a.md",
        "/C/项 目/a.md",
        "C:/项 目/a.md",
        "/c:/项 目/a.md",
        "/cygdrive/c/项 目/a.md",
        "/mnt/c/项 目/a.md",
        r"\\?\C:\项 目\a.md",
        r"\\.\c:\项 目\a.md",
        r"\\localhost\C$\项 目\a.md",
        r"\\?\UNC\127.0.0.1\c$\项 目\a.md",
        r"C:\项 目.\a.md. ",
        r"C:\项 目\a.md::$DATA",
    ],
)
def test_spellings_of_one_path(spelling):
    assert windows_paths.plain(spelling) == r"C:\项 目\a.md"


@pytest.mark.parametrize("path", ["", ".", r"..\a", r"c\a", r"\code\a", r"\\server\c$\a", r"\\c\share", r"\计\a"])
def test_other_paths_stay(path):
    assert windows_paths.plain(path) == path
