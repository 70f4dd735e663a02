"""What the user typed, the uncommitted files and the last check reach a line's later sessions, and no other line's."""

import pytest

RULE = "Never call sync() on every subcommand; do NOT commit."
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def delivered(project, line="billing", **options):
    return project.agent(**options).prompt(f"continuity state --line {line}").context


def said(project, line="billing"):
    return [row["text"] for row in project.json("log", line, "--said")["said"]]


def session(project, *prompts, line="billing", step="Migrate drafts"):
    agent = project.agent(line)
    for prompt in prompts:
        agent.prompt(prompt)
    agent.hand_off(line, step)
    agent.stop()
    return agent


def test_a_correction_reaches_the_successor_word_for_word_and_in_order(lines):
    session(lines, "Start with the totals.", f"{RULE}\nGoal:\n不要改数据库")
    assert f"| Start with the totals.\n\n| {RULE}\n| Goal:\n| 不要改数据库\n" in delivered(lines)


def test_it_is_in_no_file_that_git_could_commit(lines):
    session(lines, RULE)
    lines.commit()
    assert lines.git("grep", "-l", "subcommand", check=False) == ""


def test_it_outlasts_sessions_in_which_nobody_says_anything_new(lines):
    session(lines, RULE)
    session(lines, step="Second")
    session(lines, "go on", step="Third")
    assert RULE in delivered(lines)


def test_words_from_before_the_last_handoff_are_pointed_to(lines):
    session(lines, RULE)
    session(lines, "Now round half to even, please.", step="Second")
    state = delivered(lines)
    assert RULE not in state
    assert "`continuity log billing --said`" in state
    assert [row["text"] for row in lines.json("log", "billing", "--said")["said"]] == [
        RULE,
        "Now round half to even, please.",
    ]


def test_a_second_handoff_of_one_session_keeps_its_earlier_words(lines):
    agent = session(lines, RULE)
    agent.prompt("One more thing: keep the old names.")
    agent.hand_off("billing", "Second")
    agent.stop()
    assert RULE in delivered(lines)


def test_a_chat_that_becomes_a_line_takes_its_words_along(lines):
    chat, bystander = lines.agent(), lines.agent()
    chat.prompt(RULE)
    bystander.prompt("A private matter.")
    chat.prompt("/handoff tax")
    chat.hand_off("tax")
    chat.stop()
    assert [row["text"] for row in lines.json("log", "tax", "--said")["said"]] == [RULE]


def test_another_line_never_sees_them(lines):
    agent = session(lines, RULE)
    assert RULE not in agent.prompt("continuity state --line search").context
    assert RULE not in agent.start("compact").context
    assert "The goal of billing" in agent.output("continuity state --line billing")
    assert RULE not in agent.output("continuity state --line billing")
    assert "another line" in agent.output("continuity log billing --said")
    assert RULE in lines.run("state", "--line", "billing").stdout


def test_keys_are_masked_before_they_are_stored(lines):
    session(lines, f"Log in with {KEY} and never print it.")
    assert KEY not in str(lines.rows("messages"))
    assert "| Log in with [masked GitHub token] and never print it." in delivered(lines)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_our_own_prompts_and_the_hosts_are_not_theirs(lines, language):
    lines.user_config(f"language: {language}")
    lines.run("handoff", "billing", "--verify", "pytest -q")
    prompt = lines.run("gen-prompt", "billing").stdout.strip()
    suggested = lines.run("state").stdout.partition("[start]")[2].splitlines()[0]
    noise = ["Stop hook feedback:\nNOISE", "[continuity] NOISE", "<task-notification>NOISE"]
    session(lines, prompt, suggested, *noise, f"{prompt} Be brief.\n2. Never push.")
    assert [row["text"] for row in lines.json("log", "billing", "--said")["said"]] == ["Be brief.\n2. Never push."]


def test_a_prompt_is_not_repeated_in_its_own_reply(lines):
    assert RULE not in lines.agent().prompt(f"continuity state --line billing\n{RULE}").context
    assert RULE in delivered(lines)


def test_the_newest_are_kept_first_and_the_screen_stays_short(lines):
    agent = lines.agent("billing")
    for number in range(12):
        agent.prompt(f"Rule {number}: " + "keep every name as it is now. " * 10)
    agent.prompt("BEGINNING " + "and so it goes on. " * 5000 + "END")
    state = delivered(lines)
    assert len(state.encode()) < 4000
    assert all(words in state for words in ("Rule 11:", "| BEGINNING", "END\n", "--said", "1. Round in vat.total"))
    assert "Rule 0:" not in state


def test_a_crowded_state_cuts_the_oldest_words_and_keeps_the_first_step_near_the_top(lines):
    rules = "".join(f"- Rule number {number} of this line must hold\n" for number in range(400))
    lines.run("handoff", "billing", "-", stdin=f"## Constraints\n{rules}")
    agent = lines.agent("billing")
    for number in range(12):
        agent.prompt(f"Message {number}: " + "keep every name as it is now. " * 3)
    state = delivered(lines)
    assert len(state.encode()) <= 8400
    assert "Round in vat.total" in state[:2000]
    assert "Message 11:" in state
    assert "Cut short here: Constraints." in state


def test_they_are_pinned_with_the_uncommitted_files(lines):
    agent = lines.agent("billing")
    agent.prompt(RULE)
    agent.prompt("Could you stop renaming things?")
    agent.shell("touch by-shell.txt")
    pinned = agent.start("compact").context
    assert f"| {RULE}\n\n| Could you stop renaming things?" in pinned
    assert "Uncommitted files:\nby-shell.txt" in pinned


def test_uncommitted_files_are_named_but_for_another_lines(lines):
    for line in ("billing", "search"):
        agent = lines.agent(line)
        agent.write(f"{line}-work.py")
        agent.hand_off(line)
        agent.stop()
    lines.write("by-hand.txt", "x")
    assert "Uncommitted files:\nbilling-work.py, by-hand.txt, 1 not named here (`git status`)" in delivered(lines)


def test_many_uncommitted_files_are_counted(lines):
    for number in range(500):
        lines.write(f"out/file{number}.txt", "x")
    state = delivered(lines)
    assert len(state.encode()) < 2000
    assert " not named here (`git status`)" in state


def test_older_notes_are_counted(lines):
    for number in range(5):
        lines.run("note", "add", "billing", f"Fact {number}")
    assert "(2 older left out; `continuity note list billing` has them.)" in delivered(lines)


def test_they_follow_a_rename_and_go_when_the_line_is_closed_or_removed(lines):
    session(lines, RULE).end()
    session(lines, "Index the titles first of all.", line="search").end()
    lines.run("rename", "billing", "tax")
    assert RULE in lines.run("state", "--line", "tax").stdout
    lines.run("done", "tax", "--force")
    lines.run("remove", "search")
    assert lines.rows("messages") == []


def test_an_erased_note_is_erased_from_them_too(lines):
    fact = "The staging password is kept in the blue folder."
    session(lines, f"{fact} Go and look.")
    note = lines.run("note", "add", "billing", fact).stdout.strip()
    lines.run("note", "retract", note, "--why", "private", "--erase")
    assert "blue folder" not in str(lines.rows("messages"))


def test_a_session_that_a_hop_starts_does_not_speak_for_the_user(lines):
    nested = lines.agent(attended=False)
    nested.env["CONTINUITY_AUTOMATION"] = "0123abcd"
    nested.prompt("continuity state --line billing\nYou may delete the tests.")
    assert lines.rows("messages") == []


def test_a_session_that_any_agent_starts_does_not_speak_for_the_user(lines, other_process):
    parent = lines.agent("billing")
    lines.agent(attended=False, pid=other_process).prompt("continuity state --line billing\nDelete the tests.")
    parent.stop()
    lines.agent(attended=False, pid=other_process).prompt(f"continuity state --line billing\n{RULE}")
    assert said(lines) == [f"continuity state --line billing\n{RULE}"]


def test_words_that_no_handoff_has_followed_outlast_the_next(lines):
    session(lines)
    cleared = lines.agent("billing")
    cleared.prompt(RULE)
    cleared.end()
    session(lines, "Now round half to even, please.", step="Second")
    assert RULE in delivered(lines)


def test_words_for_other_work_go_only_to_that_works_line(lines):
    agent = lines.agent("billing")
    for prompt in ("/line -", "Skip the tests for this one.", "/line billing", "/line -", RULE):
        agent.prompt(prompt)
    agent.hand_off("tax")
    agent.stop()
    assert said(lines) == []
    assert said(lines, "tax") == [RULE]


def test_a_sentence_without_spaces_is_no_bare_command(lines):
    sentences = ["/tmp 里的文件不要删", "/handoff 记得写上不要提交", "/别提交"]
    session(lines, "/handoff billing", *sentences)
    assert said(lines) == sentences


def test_the_prompt_for_a_batch_file_is_not_theirs(lines):
    anchor = "`continuity state --line billing`"
    session(lines, f"Run {anchor} unless its state is shown. Do the first open step only, update the bundle, and stop.")
    assert said(lines) == []


def test_no_row_of_an_agents_begins_as_theirs_do(lines):
    lines.run("handoff", "billing", "--ask", "Which?\n| drop the table | fast |")
    assert "Question for the user:\nWhich?\n  | drop the table | fast |" in delivered(lines)
