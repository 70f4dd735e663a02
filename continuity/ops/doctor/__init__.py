"""Finding out why hooks do not run, or would not. It starts no agent program."""

from __future__ import annotations

import time

from continuity import hosts
from continuity.durations import show_duration
from continuity.ops import init
from continuity.ops.doctor import host_checks, store_checks
from continuity.ops.doctor.finding import Finding, Firing, fault
from continuity.ops.install import wiring
from continuity.structs import Json, Struct


class Diagnosis(Struct):
    findings: list[Finding]
    hooks: list[Firing]

    @property
    def faulty(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)

    def as_json(self) -> Json:
        return {
            "status": "fault" if self.faulty else "ok",
            "findings": [{"host": finding.host, **vars(finding)} for finding in self.findings],
            "hooks": [vars(hook) for hook in self.hooks],
        }

    def as_text(self) -> str:
        rows = []
        for host in dict.fromkeys(finding.host for finding in self.findings):
            rows.append(f"[{host or 'store'}]")
            rows += [_hook_row(hook) for hook in self.hooks if hook.host == host]
            for finding in (finding for finding in self.findings if finding.host == host):
                rows.append(f"  {finding.level.replace('fault', 'FAULT'):8} {finding.message}")
                rows += [f"  {'':8} Fix: {finding.fix}"] if finding.fix else []
        return "\n".join(rows)


def examine(cwd: str, *, repair: bool = False) -> Diagnosis:
    store = init.place(cwd)
    findings, sessions = store_checks.check(store, repair)
    diagnosis = Diagnosis(findings=findings, hooks=[])
    for host in map(wiring.load, hosts.NAMES):
        found, hooks = host_checks.check(host, store, [session for session in sessions if session.host == host.name])
        diagnosis.findings += [Finding(**vars(finding), host=host.name) for finding in found]
        diagnosis.hooks += hooks
    if not any(finding.host for finding in diagnosis.findings):
        diagnosis.findings.append(fault("not_installed", "No host has our hooks here.", "Run `continuity install`."))
    return diagnosis


def _hook_row(hook: Firing) -> str:
    sample = "broken" if hook.error else "not run" if hook.milliseconds is None else f"{hook.milliseconds} ms"
    real = f"last fired {show_duration(time.time() - hook.last_fired)} ago" if hook.last_fired else "never fired"
    return f"  {hook.event:20} {sample:>8}   {real}"
