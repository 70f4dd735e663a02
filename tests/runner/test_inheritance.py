"""What a chain takes over from the session that began it."""

import json
from types import SimpleNamespace

import pytest

from continuity.errors import Refused
from continuity.hosts.codex.options import overrides
from continuity.ops.automations import inheritance
from tests.agent import Agent
from tests.runner.helpers import configure, statuses

SECRET = "hunter2-of-no-known-shape"
SETTINGS = json.dumps({"env": {"GATEWAY": SECRET}})


def hand_on(relay, *arguments, model="opus", **options):
    """Returns what its user is told."""
    agent = Agent(relay.env, relay.root, arguments=arguments, **{"attended": False, "mode": "acceptEdits"} | options)
    agent.bind("billing").reply(400_000).write("a.py")
    agent.hand_off("billing", "s2", "s3")
    return agent.stop(model=model).notice


def started_with(relay):
    relay.settled()
    ours = ("-p", "--output-format", "stream-json", "--verbose", "--permission-mode=acceptEdits")
    return [[word for word in start["argv"] if word not in ours] for start in relay.journal("start")]


@pytest.fixture(autouse=True)
def host(relay):
    relay.stub_host("step")


def test_every_hop_gets_the_arguments_but_no_resume_flag_and_no_prompt(relay):
    configure(relay, "until_done: true")
    relay.write(relay.root / "rules.json", "{}")
    hand_on(relay, "-p", "OLD PROMPT", "--resume", "1234", "--settings", "rules.json", "--tools", "")
    assert started_with(relay) == [[f"--settings={relay.root / 'rules.json'}", "--tools=", "--model=opus"]] * 2


def test_a_secret_reaches_every_hop_and_is_neither_stored_nor_shown(relay):
    configure(relay, "until_done: true")
    shown = hand_on(relay, "--settings", SETTINGS)
    assert started_with(relay) == [[f"--settings={SETTINGS}", "--model=opus"]] * 2
    shown += relay.run("auto", "show", "billing").stdout + json.dumps(relay.rows("automations"))
    assert SECRET not in shown
    assert "CONTINUITY_AUTOMATION_ARGUMENTS" not in relay.journal("start")[0]["env"]


def test_a_runner_that_lacks_the_secret_starts_nothing(relay):
    relay.stub_host("nothing")
    hand_on(relay, "--settings", SETTINGS)
    relay.settled()
    relay.run("auto", "resume")
    automations = relay.settled()
    assert statuses(automations) == ["failed", "manual"]
    assert "--settings" in automations[1]["reason"]
    assert len(relay.journal("start")) == 1


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["--brand-new", SECRET], "started with --brand-new, which cannot be passed on"),
        (["--input-format=stream-json"], "--input-format"),
        (["--settings", "/dev/fd/63"], "/dev/fd/63, which --settings named, is gone"),
        (["", "", ""], "cannot be read"),  # it has written a title over them
    ],
)
def test_where_we_cannot_tell_it_is_manual_and_says_why(relay, arguments, why):
    notice = hand_on(relay, *arguments)
    [automation] = relay.settled()
    assert automation["status"] == "manual"
    assert why in automation["reason"]
    assert SECRET not in notice
    assert relay.journal("start") == []


def test_the_command_for_a_manual_successor_has_the_arguments(relay):
    hand_on(relay, "--disallowedTools", "Bash(rm *)", "--settings", SETTINGS, attended=True)
    command = "continuity start billing -- '--disallowedTools=Bash(rm *)' '--settings=…'"
    assert command in relay.run("auto", "show", "billing").stdout


def test_the_users_own_arguments_add_to_a_list_and_replace_a_single_value(relay):
    configure(relay, more="hosts: {claude: {args: [--disallowedTools=B, --effort=low]}}")
    hand_on(relay, "--disallowedTools=A", "--effort=max")
    assert started_with(relay) == [["--disallowedTools=A", "--disallowedTools=B", "--effort=low", "--model=opus"]]


@pytest.mark.parametrize(
    ("arguments", "setting", "in_use", "words"),
    [
        (["--model", "opusplan"], "", "claude-sonnet-5-6", ["--model=opusplan"]),
        ([], "opusplan", "claude-sonnet-5-6", []),
        (["--model", "sonnet[1m]"], "", "claude-sonnet-5-6", ["--model=sonnet[1m]"]),
        (["--model", "opusplan"], "", "claude-haiku-4-5", ["--model=claude-haiku-4-5"]),
    ],
)
def test_the_model_is_the_users_choice_unless_they_have_switched(relay, arguments, setting, in_use, words):
    relay.write(relay.home / ".claude/settings.json", json.dumps({"model": setting}))
    hand_on(relay, *arguments, model=in_use)
    assert started_with(relay) == [words]


@pytest.mark.parametrize(("setting", "mode"), [("dontAsk", "dontAsk"), ("bypassPermissions", "acceptEdits")])
def test_run_takes_only_limits_from_the_settings_and_pins_no_model(relay, setting, mode):
    relay.write(relay.root / ".claude/settings.json", json.dumps({"permissions": {"defaultMode": setting}}))
    relay.run("run", "billing")
    assert [start["argv"][4:] for start in relay.journal("start")] == [[f"--permission-mode={mode}"]] * 3


def test_no_worktree_is_made_that_would_lack_uncommitted_rules(relay):
    relay.write(relay.root / ".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash"]}}))
    assert "uncommitted in" in relay.run("run", "billing", "--worktree", code=1).stderr
    assert relay.journal("start") == []
    relay.git("add", ".claude/settings.json")
    relay.git("commit", "-m", "Deny the shell")
    relay.run("run", "billing", "--worktree")


def test_a_mode_that_is_changed_in_a_hops_window_holds_for_the_next(relay, tmux):
    configure(relay, "launcher: tmux, until_done: true")
    hand_on(relay, mode="bypassPermissions")  # the stub says that it is in acceptEdits
    relay.settled()
    modes = [start["argv"][-2] for start in relay.journal("start")]
    assert modes == ["--permission-mode=bypassPermissions", "--permission-mode=acceptEdits"]


def test_so_does_a_model(relay, tmux):
    configure(relay, "launcher: tmux, until_done: true")
    hand_on(relay, "--settings", SETTINGS, model="claude-sonnet-5-6")  # the stub says that it is on opus
    relay.settled()
    words = [
        [word for word in start["argv"] if word.startswith(("--model", "--settings"))]
        for start in relay.journal("start")
    ]
    assert words == [[f"--settings={SETTINGS}", f"--model={model}"] for model in ("claude-sonnet-5-6", "opus")]


def test_a_command_in_an_agents_shell_takes_that_sessions_limits(relay, live_agent):
    agent = live_agent("--disallowedTools=Edit", "--settings", SETTINGS, "--dangerously-skip-permissions", "-c")
    shown = agent.bind("billing").output("continuity auto add billing")
    agent.end()
    assert "Permissions: acceptEdits --disallowedTools=Edit --settings=…" in shown
    assert started_with(relay) == [["--disallowedTools=Edit", f"--settings={SETTINGS}"]]


def test_and_starts_nothing_where_it_cannot_tell_them(relay, live_agent):
    shown = live_agent("--brand-new").bind("billing").output("continuity auto add billing")
    assert "--brand-new, which cannot be passed on; run this command in a shell of your own" in shown
    assert relay.rows("automations") == []


def test_a_runner_gives_no_line_the_secret_of_another(monkeypatch):
    monkeypatch.setenv("CONTINUITY_AUTOMATION_ARGUMENTS", json.dumps({"search": [f"--settings={SETTINGS}"]}))
    hop = SimpleNamespace(host="claude", line="billing", arguments=("--settings=…",))
    with pytest.raises(Refused, match="only that had the value of --settings"):
        inheritance.options_of(hop)


def test_a_profile_that_is_changed_in_a_codex_hops_window_holds_for_the_next(tmp_path, monkeypatch):
    turn = {"active_permission_profile": {"id": ":read-only"}, "approval_policy": "untrusted"}
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"type": "turn_context", "payload": turn}) + "\n")
    pins = ("--config=default_permissions=:workspace", "--config=approval_policy=never")
    hop = SimpleNamespace(host="codex", model="", arguments=("--config=…", *pins))
    monkeypatch.setattr(inheritance, "_settings", lambda *arguments: [])

    inheritance.follow(None, hop, SimpleNamespace(mode="read-only", model="", transcript=str(transcript)))
    settings = overrides(inheritance.stored_options(hop))
    assert settings == {"…": "", "default_permissions": ":read-only", "approval_policy": "untrusted"}
