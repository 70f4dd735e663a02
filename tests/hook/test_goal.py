"""Pinning and the breakers, through the hooks."""

import uuid

CONSTRAINTS = "- No floats\n- Keep the API\n- 不改数据库"


def test_goal_and_constraints_return_word_for_word_once(lines):
    lines.run("handoff", "billing", "-", stdin=f"## Constraints\n{CONSTRAINTS}\n")
    agent = lines.agent("billing")
    agent.prompt("By the way, what is a monad?")
    pinned = agent.start("compact").context
    assert all(words in pinned for words in ("The goal of billing", CONSTRAINTS, "Round in vat.total"))
    assert "monad" not in pinned and "search" not in pinned
    assert not agent.read("vat.py") and not agent.prompt("go on")


def test_the_sealed_goal_is_pinned_not_a_drifted_one(lines):
    agent = lines.agent("billing")
    agent.write(lines.bundle(), "## Goal\nDrifted\n## Next\n- New step\n")
    pinned = agent.start("compact").context
    assert "The goal of billing" in pinned and "New step" in pinned and "Drifted" not in pinned


def test_an_unbound_session_gets_what_was_typed_into_it_and_into_no_other(lines):
    agent, other = lines.agent(), lines.agent()
    first = "FIRST data:image/png;base64," + "A" * 9000
    for prompt in (first, "Never use floats.", "What is a monad?", "LATEST", "Stop hook feedback:\nNOISE"):
        agent.prompt(prompt)
    assert not other.start("compact")
    pinned = agent.start("compact").context
    assert "first request in this session:\nFIRST [image]" in pinned
    assert pinned.endswith("\n| Never use floats.\n\n| LATEST")


def test_a_repeated_read_is_pointed_out_then_refused_until_the_file_changes(lines):
    agent = lines.agent()
    answers = [agent.read("vat.py") for _ in range(7)]
    assert [bool(answer.context) for answer in answers] == [False, False, True, False, False, False, False]
    assert [bool(answer.refusal) for answer in answers] == [False] * 5 + [True] * 2
    assert "5 times" in answers[5].refusal and "vat.py" in answers[5].refusal
    lines.write("vat.py", "changed by a person")
    assert not agent.read("vat.py")


def test_a_prompt_or_a_subagents_write_starts_the_count_again(lines):
    agent = lines.agent()
    for reset in (lambda: agent.prompt("again"), lambda: agent.write("a.txt", agent_id="sub"), lambda: None):
        assert not any(agent.shell("git grep rate").refusal for _ in range(5))
        reset()
    assert agent.shell("git grep rate").refusal


def test_subagents_have_their_own_counts(lines):
    agent = lines.agent()
    assert not any(agent.read("vat.py", agent_id=name) for name in "abcdefg")


def test_the_breakers_can_be_switched_off(lines):
    lines.user_config("breakers: {enabled: false}")
    agent = lines.agent()
    assert not any(agent.read("vat.py") for _ in range(6))


def test_no_tool_output_is_stored_and_a_search_does_not_find_our_state(lines):
    agent, secret = lines.agent(), uuid.uuid4().hex
    agent.use("Grep", {"pattern": "a-needle-in-the-haystack"}, lambda: secret)
    assert secret not in str([lines.rows("threads"), lines.rows("sessions")])
    files = [path for path in (lines.root / ".git/continuity").rglob("*") if path.is_file()]
    assert not any(word in path.read_bytes() for path in files for word in (b"a-needle-in", b"Round in vat"))
