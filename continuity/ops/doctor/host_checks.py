"""What can be wrong with one host's hooks."""

from __future__ import annotations

import os
from collections.abc import Iterator

from continuity.errors import Refused
from continuity.ops.doctor import guard_checks, sample, trust
from continuity.ops.doctor.finding import Finding, Firing, fault, ok, warning
from continuity.ops.install import exclude, presence, settings, shells
from continuity.ops.install.settings import Hook
from continuity.ops.install.wiring import Place, Wiring
from continuity.store import enrolment
from continuity.store.paths import Store
from continuity.store.rows import Session
from continuity.text import one_line, some

_SLOW_MS = 1000


def check(host: Wiring, store: Store, sessions: list[Session]) -> tuple[list[Finding], list[Firing]]:
    """Nothing for a host that was never installed. `sessions` are this host's, newest first."""
    places = [host.for_project(store), host.for_user()]
    hooked = settings.hooked(list({os.path.realpath(place.path): place for place in places}.values()))
    findings = list(_unreadable(places))
    if not hooked:
        return findings or list(_elsewhere(host, store)), []
    fired = {event: max((each.fired.get(event, 0) for each in sessions), default=0) for event in host.events}
    firings: list[Firing] = []
    for place in hooked:
        hooks = settings.our_hooks(settings.values(place.path, host), host)
        found, tried = _try(place, hooks, store, fired)
        findings += [*found, *_wiring(place, hooks, store), *trust.check(place, hooks, store, max(fired.values()))]
        firings += tried
    if len(hooked) > 1:
        message = f"Both {hooked[0].path} and {hooked[1].path} have our hooks, which may fire twice."
        findings.append(fault("installed_twice", message, _reinstall(host)))
    findings += [*_host_itself(places), *_neighbours(places), *guard_checks.check(host, store, sessions)]
    if not any(fired.values()):
        findings.append(warning("never_fired", f"{host.title} has never fired these hooks here.", host.first_step))
    return findings, firings


def _reinstall(host: Wiring) -> str:
    return f"Run `continuity install {host.name}`."


def _unreadable(places: list[Place]) -> Iterator[Finding]:
    for place in (place for place in places if settings.mentions_us(place.path)):
        try:
            settings.parse(settings.read(place.path), place.path, place.wiring)
        except Refused as error:
            yield fault(error.reason, error.message.replace(settings.UNCHANGED, ""), "")


def _elsewhere(host: Wiring, store: Store) -> Iterator[Finding]:
    for place in settings.hooked(host.in_trees(store.root))[:1]:
        message = f"The hooks are in {place.path}, which {host.title} does not read in this worktree."
        yield fault("not_in_worktree", message, _reinstall(host))


def _try(place: Place, hooks: list[Hook], store: Store, fired: dict[str, float]) -> tuple[list[Finding], list[Firing]]:
    host = place.wiring
    commands = {hook.handler["command"] for hook in hooks}
    obstacles = {command: _obstacle(place, command, store) for command in sorted(commands)}
    firings = []
    with sample.bench(host) as bench:
        for hook in (hook for event in host.events for hook in hooks if hook.event == event):
            if obstacle := obstacles[hook.handler["command"]]:
                milliseconds, error = None, obstacle.message if obstacle.level == "fault" else ""
            else:
                milliseconds, error = bench.fire(hook.event, hook.handler["command"])
            facts = {"host": host.name, "event": hook.event, "file": place.path, "error": error}
            firings.append(Firing(**facts, milliseconds=milliseconds, last_fired=fired[hook.event] or None))
    return list(filter(None, obstacles.values())) or list(_verdict(place, firings)), firings


def _obstacle(place: Place, command: str, store: Store) -> Finding | None:
    """Why the command is not to be run."""
    host, shell = place.wiring, shells.kind(place.wiring)
    programs = shells.programs(command, host.engine, shell)
    if programs is None:
        message = f"{place.path} has a hook that is not as `install` writes it here, so it was not run."
        return warning("edited_hook", message, _reinstall(host))
    for role, path in zip(("interpreter", "launcher"), programs, strict=True):
        if not os.path.isfile(path):
            return fault(f"missing_{role}", f"The hooks are broken: their {role}, {path}, is gone.", _reinstall(host))
    vouched = place.user or (enrolment.has(store.root) and not exclude.is_tracked(place.path))
    if not vouched and command != shells.hook_command(host.engine, shell):
        message = f"{place.path} may have come with the repository, and names {programs[0]}, so it was not run."
        return warning("foreign_hook", message, _reinstall(host))
    return None


def _verdict(place: Place, firings: list[Firing]) -> Iterator[Finding]:
    errors = {firing.error for firing in firings} - {""}
    for error in sorted(errors):
        events = some([firing.event for firing in firings if firing.error == error])
        yield fault("broken_hook", f"The hook for {events} is broken: {error}.", _reinstall(place.wiring))
    if not errors:
        yield ok("hooks", f"Each hook in {place.path} answers a sample event.")
        if min((firing.milliseconds or 0 for firing in firings), default=0) > _SLOW_MS:
            fix = "Look for a slow disk, a virus scanner, or a slow start-up file of your shell."
            yield warning("slow_hook", "Every hook takes over a second, and two run for each tool call.", fix)


def _wiring(place: Place, hooks: list[Hook], store: Store) -> Iterator[Finding]:
    host = place.wiring
    events = [hook.event for hook in hooks]
    wired = {hook.event for hook in hooks if settings.is_wired(hook, host)}
    if missing := [event for event in host.events if event not in wired]:
        yield fault("missing_hook", f"{place.path} lacks our hook for {some(missing)}.", _reinstall(host))
    if twice := [event for event in host.events if events.count(event) > 1]:
        yield fault("installed_twice", f"{place.path} has our hook for {some(twice)} twice.", _reinstall(host))
    folder = host.for_tree(store.tree).folder
    if host.worktree_marker and not place.user and not os.path.isdir(folder):
        yield fault("not_in_worktree", f"{host.title} runs no hooks here without {folder}.", _reinstall(host))


def _host_itself(places: list[Place]) -> Iterator[Finding]:
    host = places[0].wiring
    yield from (fault("hooks_disabled", cause, "Take that out.") for cause in presence.switched_off(places))
    if reason := presence.too_old(host):
        yield fault("host_too_old", reason, f"Update it, or run `continuity uninstall {host.name}`.")


def _neighbours(places: list[Place]) -> Iterator[Finding]:
    host = places[0].wiring
    for path in dict.fromkeys(path for place in places for path in place.all_settings()):
        stops = (hook for hook in settings.hooks(settings.values(path, host), host) if hook.event == host.turn_end)
        others = [hook.handler.get("command") or hook.handler.get("type") for hook in stops if not hook.ours]
        if others:
            listed = some([f"`{one_line(str(other), 60)}`" for other in others])
            fix = "If one keeps a session going after its handoff, make it let the turn end."
            yield warning("other_stop_hooks", f"{path} has other {host.turn_end} hooks: {listed}.", fix)
    if settings.has_our_status_line(settings.values(places[0].path, host), host):
        for path in settings.foreign_status_lines(places):
            yield warning("status_line_hidden", f"Our status line hides yours in {path}.", _reinstall(host))
