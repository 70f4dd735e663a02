"""A rule for a check allows nothing but the check."""

import pytest

from continuity import hosts
from continuity.hosts import launching
from continuity.hosts.values import Launch

TOO_WIDE = [
    "pytest tests/*.py",
    "make lint\npytest -k 'a*'",
    "npm run test:*",
    "cat check | sh",
    "python < check.py",
    "sh -c 'a) Bash(b'",
    "make $TARGET",
    "make $(cat targets)",
    "make 'a\\b'",
]


@pytest.mark.parametrize(
    ("check", "commands"),
    [
        ("", []),
        ("pytest -k 'a; b > c'", ["pytest -k 'a; b > c'"]),
        ("cd web && npm test || make", ["cd web", "npm test", "make"]),
        ('DRY="b c" make -j2 2>&1 | tail', ['DRY="b c" make -j2', "tail"]),
        ("make lint # then; make clean\n\npytest\n", ["make lint", "pytest"]),
        *((check, []) for check in TOO_WIDE),
    ],
)
def test_the_commands_that_need_a_rule(check, commands):
    assert launching.exact_commands(check) == commands


@pytest.mark.parametrize("check", TOO_WIDE)
@pytest.mark.parametrize("name", ["claude", "gemini", "codebuddy"])
def test_what_cannot_be_said_narrowly_is_neither_allowed_nor_advised(name, check):
    host = hosts.load(name)
    assert host.arguments(Launch(headless=True, allow=check)) == host.arguments(Launch(headless=True))
    assert host.how_to_allow(check) == launching.USE_A_SCRIPT


def test_on_windows_nothing_that_cmd_would_run_is_an_argument(monkeypatch):
    monkeypatch.setattr(launching, "SYSTEM_NAME", "win32")
    assert launching.allow_options(["pytest -q"])[-1] == "--allowedTools=Bash(pytest -q)"
    assert launching.allow_options(['pytest -k "a & b"']) == []


@pytest.mark.parametrize(("name", "mode"), [("codex", "danger-full-access"), ("claude", "acceptEdits")])
def test_a_session_without_a_sandbox_offers_none(name, mode):
    assert hosts.load(name).sandbox(Launch(headless=True, mode=mode)) == []


@pytest.mark.parametrize("check", ["DRY=1 make", "make && make check"])
def test_what_no_rule_of_codebuddy_matches(check):
    assert hosts.load("codebuddy").how_to_allow(check) == launching.USE_A_SCRIPT
