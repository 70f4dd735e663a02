"""What a successor takes over from a session of Codex CLI."""

from __future__ import annotations

import os

from continuity.errors import Refused
from continuity.hosts import codex, transcript
from continuity.hosts.codex import daemon
from continuity.hosts.codex.options import OPTIONS, PERMISSIONS, overrides
from continuity.hosts.options import Option, has, value_of
from continuity.hosts.terms import Reader, Terms, setting
from continuity.hosts.values import Event
from continuity.structs import Json
from continuity.system.command_line import Started
from continuity.untrusted import mapping, text, within

_SERVERS = ("app-server", "exec-server", "mcp-server")
# Any other setting may hold a token: a provider's, an MCP server's, the shell's.
_PLAIN_SETTINGS = (
    "approval",
    "features.",
    "model=",
    "model_provider=",
    "model_reasoning",
    "permissions.",
    "sandbox_",
    "web_search=",
    PERMISSIONS,
)


class _Codex(Reader):
    OPTIONS = OPTIONS
    ASKING_MODES = ("",)
    READING_MODES = ("read-only",)

    def origin(self, process: Started, event: Event) -> Started:
        operands = OPTIONS.read(process.words).operands
        if daemon.is_shared(process):
            process = daemon.terminal(process, event.cwd)
        elif operands and operands[0] in _SERVERS:
            raise Refused("unknown_terms", "another program drives this session, and may have limited it")
        process.folder = event.cwd  # `--cd` moves the session, and what its paths are relative to
        return process

    def further_settings(self, options: list[Option]) -> list[str]:
        profile = value_of(options, "--profile")
        if not profile:
            return []
        return [os.path.join(codex.user_folder(), f"{profile}.config.toml")]

    def may_hold_secret(self, option: Option) -> bool:
        return option.rule.takes == "SETTING" and not text(option.value).startswith(_PLAIN_SETTINGS)

    def is_observed(self, option: Option) -> bool:
        """A profile that its user has since left would displace the sandbox that they chose."""
        return PERMISSIONS in overrides([option])

    def configured(self, options: list[Option], settings: list[Json]) -> Terms:
        if has(options, "--dangerously-bypass-approvals-and-sandbox"):
            return Terms(mode="danger-full-access")
        given = overrides(options)
        mode = value_of(options, "--sandbox") or given.get("sandbox_mode")
        if mode:
            return Terms(mode=mode)
        profile = setting([given, *settings], PERMISSIONS)
        if profile == ":read-only":
            return Terms(mode="read-only")
        if profile == ":danger-full-access":
            return Terms(mode="danger-full-access")
        if profile:
            return Terms(pins=_pins({PERMISSIONS: profile}))
        return Terms(mode=setting(settings, "sandbox_mode"))

    def observed(self, event: Event, options: list[Option], settings: list[Json]) -> Terms:
        turn = codex.latest_turn(event.transcript)
        if not turn:
            raise Refused("unknown_terms", "this session keeps no transcript, which alone tells its sandbox")
        pinned = {
            PERMISSIONS: within(turn, "active_permission_profile").get("id"),
            "approval_policy": turn.get("approval_policy"),
            "approvals_reviewer": turn.get("approvals_reviewer"),
            "model_provider": _provider(event.transcript),
            "model_reasoning_effort": turn.get("effort"),
        }
        return Terms(mode=event.mode, model=event.model, pins=_pins(pinned))


TERMS = _Codex()


def _pins(settings: Json) -> tuple[Option, ...]:
    pins = []
    for key, value in settings.items():
        if text(value):
            pins.append(OPTIONS.option("--config", f"{key}={value}"))
    return tuple(pins)


def _provider(path: str) -> str:
    """A resumed session may have another than it began with."""
    for _, record in transcript.backward(path, (b'"model_provider',)):
        payload = mapping(record.get("payload"))
        if record.get("type") == "session_meta":
            return text(payload.get("model_provider"))
        if payload.get("type") == "thread_settings_applied":
            return text(within(payload, "thread_settings").get("model_provider_id"))
    return ""
