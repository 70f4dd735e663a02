"""Finding out why hooks do not run, or would not. It starts no agent program."""

from __future__ import annotations

import time

from continuity.durations import show_duration
from continuity.ops.doctor import host_checks, store_checks
from continuity.ops.doctor.finding import Finding, Firing, fault
from continuity.ops.install import layouts
from continuity.store import paths
from continuity.structs import Json, Struct


class Diagnosis(Struct):
    findings: list[Finding]
    hooks: list[Firing]

    @property
    def faulty(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)

    def as_json(self) -> Json:
        status = "ok"
        if self.faulty:
            status = "fault"
        return {
            "status": status,
            "findings": [{"host": finding.host, **vars(finding)} for finding in self.findings],
            "hooks": [vars(hook) for hook in self.hooks],
        }

    def as_text(self) -> str:
        rows = []
        for host in dict.fromkeys(finding.host for finding in self.findings):
            rows.append(f"[{host or 'store'}]")
            for hook in self.hooks:
                if hook.host == host:
                    rows.append(_hook_row(hook))
            for finding in self.findings:
                if finding.host == host:
                    rows += _finding_rows(finding)
        return "\n".join(rows)


def examine(cwd: str, *, repair: bool = False) -> Diagnosis:
    store = paths.place(cwd)
    findings, sessions = store_checks.check(store, repair)
    hooks = []
    for host in layouts.every():
        own_sessions = [session for session in sessions if session.host == host.name]
        found, firings = host_checks.check(host, store, own_sessions)
        for finding in found:
            finding.host = host.name
        findings += found
        hooks += firings
    if not any(finding.host for finding in findings):
        findings.append(fault("not_installed", "No host has our hooks here.", "Run `continuity install`."))
    return Diagnosis(findings=findings, hooks=hooks)


def _finding_rows(finding: Finding) -> list[str]:
    level = finding.level.replace("fault", "FAULT")
    rows = [f"  {level:8} {finding.message}"]
    if finding.fix:
        rows.append(f"  {'':8} Fix: {finding.fix}")
    return rows


def _hook_row(hook: Firing) -> str:
    if hook.error:
        sample = "broken"
    elif hook.milliseconds is None:
        sample = "not run"
    else:
        sample = f"{hook.milliseconds} ms"
    real = "never fired"
    if hook.last_fired:
        real = f"last fired {show_duration(time.time() - hook.last_fired)} ago"
    return f"  {hook.event:20} {sample:>8}   {real}"
