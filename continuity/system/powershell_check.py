"""Having PowerShell run a script so that it fails if any statement does. By itself it reports the last one at most."""

from __future__ import annotations

# PowerShell's own parser finds the statements. After each comes a test of the last program's status, and cmdlets throw.
# A statement fails too if it answers False, or if its `Select-String` finds nothing.
# `$ErrorActionPreference` is left alone: under version 5 a program's mere warning would then throw.
# The writers are replaced, as `OutputEncoding` would change the code page of its user's console.
_DRIVER = r"""
$_utf8 = New-Object Text.UTF8Encoding $false;
$_out = New-Object IO.StreamWriter ([Console]::OpenStandardOutput()), $_utf8;
$_out.AutoFlush = $true;
[Console]::SetOut($_out);
[Console]::SetError($_out);
$ProgressPreference = 'SilentlyContinue';
$PSDefaultParameterValues['*:ErrorAction'] = 'Stop';
function _Affirm([switch]$Something) {
    process { $_; $_any = $true; if ($_ -is [bool] -and -not $_) { exit 1 } }
    end { if ($Something -and -not $_any) { exit 1 } }
};
$_script = $env:CONTINUITY_SCRIPT;
$_faults = $null;
$_tree = [Management.Automation.Language.Parser]::ParseInput($_script, [ref]$null, [ref]$_faults);
if ($_faults) { $_faults | ForEach-Object { $_out.WriteLine($_.ToString()) }; exit 1 };
$_statements = $_tree.FindAll({
    $args[0] -is [Management.Automation.Language.PipelineBaseAst] -and $args[0].Parent.Statements -contains $args[0]
}, $true);
foreach ($_each in $_statements | Sort-Object { $_.Extent.EndOffset } -Descending) {
    $_after = [char]10 + 'if ($LASTEXITCODE) { exit $LASTEXITCODE }';
    if ($_each.Parent.Parent -eq $_tree -and $_each.PipelineElements) {
        $_last = $_each.PipelineElements[-1];
        $_name = if ($_last.CommandElements) { $_last.GetCommandName() };
        if ($_name -in 'Select-String', 'sls') { $_after = ' | _Affirm -Something' + $_after }
        elseif ($_last.Expression -or $_name -like 'Test-*') { $_after = ' | _Affirm' + $_after }
    };
    $_script = $_script.Insert($_each.Extent.EndOffset, $_after)
};
try { . ([scriptblock]::Create($_script)) } catch { $_out.WriteLine($_.ToString()); exit 1 };
exit [int]$LASTEXITCODE
"""


def driver() -> str:
    """On one row and without double quotes, so that any program passes it on whole."""
    return " ".join(_DRIVER.split())
