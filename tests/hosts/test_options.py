"""Reading a host's command line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity import hosts
from continuity.hosts import terms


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


FLAGS = st.sampled_from(["--add-dir", "--tools", "--settings", "--policy", "--config", "-c", "-p", "-r", "--oss", "--"])


@given(host=st.sampled_from(hosts.NAMES), words=st.lists(FLAGS | st.text(max_size=8), max_size=8))
def test_what_is_kept_reads_back_the_same_and_takes_no_prompt(host, words):
    once = kept(host, [*words, "last"])
    assert kept(host, [*once, "PROMPT"]) == once
