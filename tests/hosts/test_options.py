"""Reading a host's command line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity import hosts
from continuity.hosts import terms
from continuity.hosts.codex import daemon
from continuity.hosts.values import Event
from continuity.system.command_line import Started


def kept(host, words):
    options = terms.load(host).OPTIONS.read(words).options
    return [option.word for option in options if option.rule.fate == "kept"]


@pytest.mark.parametrize(
    ("host", "line", "words"),
    [
        ("claude", "-p Prompt --allowed-tools A B -c", "--allowedTools=A --allowedTools=B"),
        ("claude", "--disallowedTools=A Prompt", "--disallowedTools=A"),
        ("claude", "-pc --resume --restricted", "--restricted"),
        ("claude", "-r 1234 --fork-session --session-id 5678 -n name Prompt", ""),
        ("claude", "--append-system-prompt --restricted", "--append-system-prompt=--restricted"),
        ("claude", "--tools= -- --restricted", "--tools="),
        ("codex", "-plocal exec resume --last -c a=b=c Prompt", "--profile=local --config=a=b=c"),
        ("codex", "--oss --local-provider ollama -m small -i a.png b.png", "--oss --local-provider=ollama"),
        ("gemini", "--policy a -i Prompt -s -e none Query", "--policy=a --sandbox --extensions=none"),
        ("codebuddy", "-y --tools A,B Prompt", "--tools=A,B"),
    ],
)
def test_what_is_kept(host, line, words):
    assert kept(host, line.split()) == words.split()


@pytest.mark.parametrize(
    ("word", "name"), [("--new=SECRET", "--new"), ("-zSECRET", "-z"), ("--new SECRET", "--new"), ("-pz", "-z")]
)
def test_of_an_unknown_option_only_the_name_is_known(word, name):
    options = terms.load("claude").OPTIONS.read([word, "SECRET"]).options
    assert [option.word for option in options if option.rule.fate == "unknown"] == [name]


@pytest.mark.parametrize(
    ("line", "mode"),
    [("-y Prompt", "yolo"), ("--yolo false", ""), ("--yolo=false", ""), ("--approval-mode plan", "plan")],
)
def test_the_mode_that_gemini_began_in(line, mode):
    reader = terms.load("gemini")
    assert reader.configured(reader.OPTIONS.read(line.split()).options, []).mode == mode


def observed_on_gemini(line, model=""):
    reader = terms.load("gemini")
    event = Event(host="gemini", kind="stop", name="AfterAgent", session="1", model=model)
    settings = [{"general": {"defaultApprovalMode": "auto_edit"}}]
    return reader.observed(event, reader.OPTIONS.read(line.split()).options, settings)


@pytest.mark.parametrize(
    ("line", "mode"),
    [("--yolo", "default"), ("", "default"), ("--approval-mode plan", "plan"), ("--yolo -p Prompt", "yolo")],
)
def test_a_mode_that_may_have_been_left_unseen_is_not_passed_on(line, mode):
    assert observed_on_gemini(line).mode == mode


@pytest.mark.parametrize(("given", "model"), [("gemini-2.5-flash", "gemini-2.5-flash-lite"), ("auto", "auto")])
def test_a_switch_to_a_model_with_a_longer_name_is_seen(given, model):
    assert observed_on_gemini(f"-m {given}", "gemini-2.5-flash-lite").model == model


def test_an_unknown_option_of_any_terminal_of_codexs_daemon_counts(monkeypatch, tmp_path):
    def started(*words):
        return Started(program="codex", words=list(words), folder=str(tmp_path), environment={})

    terminals = [started("--add-dir=a"), started("--brand-new")]
    monkeypatch.setattr("continuity.system.command_line.all_named", lambda name: terminals)
    assert daemon.terminal(started(), str(tmp_path)).words == ["--brand-new"]


FLAGS = st.sampled_from(["--add-dir", "--tools", "--settings", "--policy", "--config", "-c", "-p", "-r", "--oss", "--"])


@given(host=st.sampled_from(hosts.NAMES), words=st.lists(FLAGS | st.text(max_size=8), max_size=8))
def test_what_is_kept_reads_back_the_same_and_takes_no_prompt(host, words):
    once = kept(host, [*words, "last"])
    assert kept(host, [*once, "PROMPT"]) == once
