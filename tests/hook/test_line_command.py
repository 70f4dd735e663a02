"""`/line NAME` as a prompt."""

import pytest


def line_of(lines, agent):
    return next(row for row in lines.rows("sessions") if row["id"] == agent.id).get("line", "")


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("/line billing", "billing"),
        ("  /line\tBILLING \n", "billing"),
        ("/line billing and then continuity state --line search", "billing"),
        ("/line billing\nStart with the drafts.", "billing"),
        ("/line billing 税", "billing 税"),
        ("/line billing 税 first", "billing 税"),
        ("/line 'billing 税'", "billing 税"),
        ('/line "billing" 税', "billing"),
    ],
)
def test_it_binds_and_delivers_the_state(lines, typed, line):
    lines.open_line("billing 税")
    agent = lines.agent()
    answer = agent.prompt(typed)
    assert f"The goal of {line}\n" in answer.context
    assert answer.notice == f"continuity: this session is on the line {line}."
    assert line_of(lines, agent) == line


@pytest.mark.parametrize("typed", ["/line", "/line bill", "/line ../billing"])
def test_a_mistake_costs_no_request_and_keeps_the_line(lines, typed):
    agent = lines.agent("search")
    assert "billing, search" in agent.prompt(typed).refusal
    assert line_of(lines, agent) == "search"


def test_a_request_behind_a_mistake_is_not_lost(lines):
    answer = lines.agent().prompt("/line biling and mend the drafts")
    assert not answer.refusal
    assert not answer.context
    assert "billing, search" in answer.notice


@pytest.mark.parametrize("typed", ["/lines billing", "/line/billing", "see /line billing", "$line billing"])
def test_what_is_not_the_command(lines, typed):
    assert not lines.agent().prompt(typed)


@pytest.mark.parametrize("typed", ["/line billing", "/line 12"])
def test_a_users_own_command_is_left_to_them(lines, typed):
    lines.write(".claude/commands/line.md", "Explain line $ARGUMENTS")
    assert not lines.agent().prompt(typed)


def test_ours_still_binds_once_they_have_edited_it(lines):
    lines.run("install", "claude")
    path = lines.root / ".claude/commands/line.md"
    path.write_text(path.read_text() + "Answer in French.\n")
    assert "The goal of billing" in lines.agent().prompt("/line billing").context


def test_a_dash_leaves_the_line_and_its_lock(lines):
    agent = lines.agent("billing")
    agent.write("a.txt")
    answer = agent.prompt("/line -")
    assert "off the line billing" in answer.context
    assert "state of line" not in answer.context
    assert line_of(lines, agent) == ""
    assert not agent.write("b.txt")
    assert lines.json("state")["locks"] == []


def test_install_adds_it_to_an_older_installation_as_doctor_advises(lines):
    lines.run("install", "claude")
    path = lines.root / ".claude/commands/line.md"
    path.unlink()
    assert "lacks our /line" in lines.run("doctor", code=None).stdout
    assert "type /line NAME" in lines.run("install", "claude").stdout
    assert "lacks our" not in lines.run("doctor", code=None).stdout
    lines.run("uninstall")
    assert not path.exists()


@pytest.mark.parametrize(("language", "words"), [("en", "work line: "), ("zh", "工作线：")])
def test_every_host_gets_it_in_the_projects_language(sandbox, language, words):
    sandbox.user_config(f"language: {language}\n")
    sandbox.run("install", "claude", "codex", "gemini", "codebuddy")
    for path in (".claude/commands/line.md", ".codex/skills/line/SKILL.md", ".gemini/commands/line.toml"):
        assert words in (sandbox.root / path).read_text()
    assert words in (sandbox.root / ".codebuddy/commands/line.md").read_text()
