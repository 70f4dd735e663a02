"""Each host's rule under its settings. `tests/e2e/test_compaction.py` holds the rules to the hosts themselves."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from continuity import hosts
from continuity.hosts import compacting

WINDOW = "autoCompactWindow"
LIMIT = "model_auto_compact_token_limit"
OPUS = "claude-opus-5-6"


@pytest.fixture
def size(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "home")))

    def size(host, files=None, arguments="", model=OPUS, window=None, **variables):
        os.environ.update(variables)
        for name, content in (files or {}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        words = tuple(arguments.split())
        situation = compacting.Situation(model=model, window=window, folder=str(tmp_path), arguments=words)
        return compacting.load(host).compacts_at(situation)

    return size


@pytest.mark.parametrize(
    ("host", "model", "window", "expected"),
    [
        ("claude", OPUS, 1_000_000, 367_000),
        ("claude", OPUS, 200_000, 167_000),
        ("claude", OPUS, None, 167_000),
        ("codex", "gpt", 500_000, 450_000),
        ("codex", "gpt", None, 244_800),
        ("gemini", "any", None, 524_288),
        ("gemini", "gemma-4-31b-it", None, 128_000),
        ("codebuddy", "any", None, 184_000),
        ("workbuddy", "any", 100_000, 92_000),
    ],
)
def test_with_no_settings(size, host, model, window, expected):
    assert size(host, model=model, window=window) == expected


@pytest.mark.parametrize(
    ("user", "project", "arguments", "variables", "window"),
    [
        ({WINDOW: 150_000}, {WINDOW: 600_000}, "", {}, 600_000),
        ({WINDOW: 150_000.0}, {}, "", {}, 150_000),
        ({WINDOW: 50_000}, {WINDOW: "150k"}, "", {}, 400_000),
        ({WINDOW: 150_000}, {WINDOW: "auto"}, "", {}, 150_000),
        ({WINDOW: 150_000, "modelSettings": {OPUS: {WINDOW: "auto"}}}, {}, "", {}, 400_000),
        ({"modelSettings": {OPUS: {WINDOW: 120_000}}}, {WINDOW: 250_000}, "", {}, 250_000),
        ({"modelSettings": {"claude-opus-5": {WINDOW: 120_000}}}, {}, "", {}, 400_000),
        ({WINDOW: 150_000}, {}, "--autocompact auto", {}, 400_000),
        ({}, {}, "--autocompact=200", {}, 200_000),
        ({}, {}, "-- --autocompact 200k", {}, 400_000),
        ({}, {WINDOW: 150_000}, '--settings {"autoCompactWindow":130000}', {}, 130_000),
        ({WINDOW: 150_000}, {WINDOW: 600_000}, "--setting-sources user", {}, 150_000),
        ({}, {}, "--autocompact 200k", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300k"}, 300_000),
        ({}, {}, "", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "50000"}, 100_000),
    ],
)
def test_claude_codes_window(size, user, project, arguments, variables, window):
    files = {"home/.claude/settings.json": user, ".claude/settings.json": project}
    assert size("claude", files, arguments, window=1_000_000, **variables) == window - 33_000


@pytest.mark.parametrize(
    ("chosen", "arguments", "variables", "expected"),
    [
        ("opus[1m]", "", {}, 367_000),
        ("", f"--model {OPUS}[1m]", {}, 367_000),
        ("sonnet", "", {"ANTHROPIC_MODEL": "opus[1M]"}, 367_000),
        ("opus[1m]", "--model opus", {}, 167_000),
        ("sonnet[1m]", "", {}, 167_000),
        ("opus[1m]", "", {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, 167_000),
    ],
)
def test_an_older_claude_code_has_the_window_of_the_model_chosen(size, chosen, arguments, variables, expected):
    assert size("claude", {"home/.claude/settings.json": {"model": chosen}}, arguments, **variables) == expected


def test_claude_code_passes_over_a_file_with_comments(size):
    files = {".claude/settings.json": '// mine\n{"autoCompactEnabled": false}'}
    assert size("claude", files, window=200_000) == 167_000


def test_a_host_that_never_compacts_is_full_at_its_window(size):
    files = {".claude/settings.json": {WINDOW: 150_000, "autoCompactEnabled": False}}
    assert size("claude", files, window=1_000_000) == 1_000_000


@pytest.mark.parametrize(("trust", "expected"), [("trusted", 200_000), ("untrusted", 50_000)])
def test_codex_reads_only_a_trusted_projects_config(size, tmp_path, trust, expected):
    user = f'{LIMIT} = 50000\n[projects.{json.dumps(str(tmp_path))}]\ntrust_level = "{trust}"'
    assert size("codex", {"home/.codex/config.toml": user, ".codex/config.toml": f"{LIMIT} = 200000"}) == expected


def test_codex_takes_a_value_that_is_joined_to_its_flag(size):
    assert size("codex", arguments=f"exec -c{LIMIT}=50000") == 50_000


def test_codex_takes_no_limit_above_its_own(size):
    assert size("codex", arguments=f"-c {LIMIT}=900000") == 244_800


def test_geminis_system_settings_outweigh_the_projects_and_may_have_comments(size, tmp_path):
    files = {
        ".gemini/settings.json": {"model": {"compressionThreshold": 0.9}},
        "system.json": '// ours\n{"model": {"compressionThreshold": 0.25}}',
    }
    assert size("gemini", files, GEMINI_CLI_SYSTEM_SETTINGS_PATH=str(tmp_path / "system.json")) == 262_144


@pytest.mark.parametrize(
    ("chosen", "variables", "expected"),
    [
        ({}, {}, 276_000),
        ({"contextWindow": "max"}, {}, 920_000),
        ({"contextWindow": "max", "modelContextWindows": {"big": "0.5m"}}, {}, 460_000),
        ({"contextWindow": "max"}, {"CODEBUDDY_CONTEXT_WINDOW": "default"}, 276_000),
        ({WINDOW: 100_000}, {}, 92_000),
        ({}, {"CODEBUDDY_PRE_MESSAGE_COMPACT": "1"}, 240_000),
    ],
)
def test_codebuddys_budget(size, chosen, variables, expected):
    model = {"id": "big", "maxInputTokens": 1_000_000, "contextWindow": {"supportedLengths": [300_000, 1_000_000]}}
    files = {".codebuddy/models.json": {"models": [model]}, "home/.codebuddy/settings.json": chosen}
    assert size("codebuddy", files, model="big", **variables) == expected


KEYS = (WINDOW, "modelSettings", OPUS, "model", "compressionThreshold", "models", "id", "aliases", "contextWindow")
KEYS += ("maxInputTokens", "supportedLengths", "defaultLength", "modelContextWindows", "autoCompactEnabled")
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([OPUS, "auto", "max", "1e9", ""])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner))


@pytest.mark.parametrize("host", hosts.NAMES)
def test_any_settings_give_a_size(size, host):
    names = [f".{folder}/settings.json" for folder in ("claude", "gemini", "codebuddy")]
    names += [".codebuddy/models.json", "home/.codex/config.toml"]

    @settings(max_examples=40, deadline=None, derandomize=True, database=None)
    @given(VALUES | st.sampled_from(["{", f"{LIMIT} = [", f"{LIMIT} = -1", "[" * 5000]))
    def check(content):
        assert size(host, dict.fromkeys(names, content)) >= 0

    check()
