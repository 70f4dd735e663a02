import json
from concurrent.futures import ThreadPoolExecutor

import pytest

FULL = 310_000


def look(agent):
    return agent.use("TodoWrite", {"todos": agent.transcript.stat().st_size, "n": id(object())}, lambda: "ok")


def statuses(project):
    return [automation["status"] for automation in project.json("auto", "list")]


@pytest.mark.portable
def test_each_tier_fires_once(lines):
    agent = lines.agent("billing")
    assert not look(agent.reply(178_000)) and not agent.stop()
    first = look(agent.reply(210_000))
    assert "210,000" in first.notice and not first.context and not look(agent.reply(220_000))
    assert "finish the current step" in look(agent.reply(255_000)).context and not look(agent.reply(260_000))
    assert str(lines.bundle()) in look(agent.reply(300_000)).context and not look(agent.reply(FULL))


def test_lower_tiers_never_force_a_turn(lines):
    agent = lines.agent("billing").reply(260_000)
    assert set(agent.stop().raw) == {"systemMessage"}
    assert "finish the current step" in agent.prompt("more").context


def test_open_steps_never_force_more_work(lines):
    agent = lines.agent("billing").reply(20_000)
    agent.write("a.txt")
    assert not agent.stop()


@pytest.mark.parametrize(
    ("window", "config", "variables", "point"),
    [
        (200_000, "", {}, 141_950),
        (1_000_000, "guard: {handoff_at: 900000}", {}, 311_950),
        (1_000_000, "guard: {window: 200000}", {}, 141_950),
        (1_000_000, "", {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300000"}, 226_950),
        (None, "", {}, 141_950),
    ],
)
def test_the_handoff_point_comes_before_compaction(lines, window, config, variables, point):
    lines.user_config(config)
    agent = lines.agent()
    agent.window, agent.env = window, agent.env | variables
    agent.bind("billing")
    assert not agent.reply(point - 1).stop().refusal
    assert agent.reply(point).stop().refusal


def test_the_tiers_rearm_after_compaction(lines):
    agent = lines.agent("billing")
    assert look(agent.reply(FULL)).context
    agent.start("compact")  # the host records the compaction only later
    assert not look(agent) and not agent.stop()
    agent.record({"type": "system", "subtype": "compact_boundary"})
    assert not look(agent)
    assert "handoff point" in look(agent.reply(FULL)).context


def test_a_handoff_that_was_asked_for_just_before_compaction_still_counts(lines):
    agent = lines.agent("billing")
    look(agent.reply(FULL))
    agent.start("compact")
    agent.hand_off()
    assert "is handed off" in agent.stop().notice


@pytest.mark.parametrize("active", [True, False])
def test_two_blocks_at_most_then_the_line_is_marked_and_nothing_starts(lines, active):
    agent = lines.agent("billing", attended=False, mode="acceptEdits")
    agent.write("a.txt")
    agent.reply(FULL)
    answers = [agent.stop(stop_hook_active=active, last_assistant_message="LAST WORDS") for _ in range(20)]
    assert [bool(answer.refusal) for answer in answers[:3]] == [True, True, False] and not any(answers[3:])
    assert "nothing was started" in answers[2].notice and statuses(lines) == []
    assert "left no handoff" in lines.line("billing")["stale"][0]
    [kept] = (lines.root / ".git/continuity/salvage").iterdir()
    assert "a.txt" in kept.read_text() and "LAST WORDS" in kept.read_text()
    assert kept.name in lines.run("state", "--line", "billing").stdout


def test_no_block_if_the_count_cannot_be_stored(project):
    project.open_line()
    agent = project.agent("billing").reply(FULL)
    (project.root / ".git/continuity/state.db-journal").mkdir()
    assert not agent.stop()


def test_the_handoff_must_be_newer_than_the_trees_content(lines):
    agent = lines.agent("billing").reply(FULL)
    agent.hand_off()
    agent.write("a.txt")
    written = lines.bundle().read_bytes()
    assert "the tree has changed since" in agent.stop().refusal
    assert lines.bundle().read_bytes() == written
    agent.hand_off()
    agent.shell("git add -A && git commit -qm Work")
    assert "Type /clear" in agent.stop().notice and statuses(lines) == ["manual"]
    assert not agent.stop()


def test_a_handoff_by_command_counts(lines):
    agent = lines.agent("billing").reply(FULL)
    agent.write("a.txt")
    agent.shell("continuity handoff billing --done 1")
    assert "is handed off" in agent.stop().notice


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("---\nstatus: done\n---\n## Goal\nThe goal of billing\n## Next\n- A\n", "says `status: done` but lists open"),
        ("---\nstatus: blocked\n---\n## Goal\nThe goal of billing\n", "blocked"),
        ("## Goal\nThe goal of billing\n## Next\n", "no open step"),
    ],
)
def test_lines_that_get_no_successor(lines, text, why):
    agent = lines.agent("billing").reply(FULL)
    agent.write(lines.bundle(), text)
    assert why in agent.stop().notice and statuses(lines) == ["refused"]


def test_a_user_who_carries_on_is_left_alone_for_another_fifth(lines):
    lines.stub_host("step")
    lines.run("install", "claude", "--unattended")
    agent = lines.agent("billing").reply(300_000)
    agent.hand_off()
    assert "auto cancel" in agent.stop(session_crons=[{"prompt": "check CI"}]).notice
    for prompt in ("<task-notification>done</task-notification>", "check CI"):
        agent.prompt(prompt)
    assert statuses(lines) == ["pending"]
    assert "cancelled" in agent.prompt("one more thing").notice and statuses(lines) == ["cancelled"]
    assert not agent.reply(359_000).write("a.txt") and not agent.stop()
    assert agent.reply(360_000).stop().refusal


def test_binding_cancels_a_pending_successor(lines):
    lines.stub_host("step")
    lines.run("auto", "add", "billing", "--in", "1h")
    lines.agent("search")
    assert statuses(lines) == ["pending"]
    lines.agent("billing")
    assert statuses(lines) == ["cancelled"]


def test_ten_stops_at_once_launch_one(lines):
    lines.stub_host("nothing")
    lines.user_config("automation: {delay: 0s}")
    agent = lines.agent("billing", attended=False, mode="acceptEdits").reply(FULL)
    agent.shell("continuity handoff billing --done 1")
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: agent.stop(), range(10)))
    assert len(lines.settled()) == len(lines.journal("start")) == 1


def test_an_unbound_session_that_wrote_nothing_only_tells_its_user(lines):
    agent = lines.agent()
    assert not look(agent.reply(260_000)).context
    assert set(agent.reply(FULL).stop().raw) == {"systemMessage"} and not agent.stop()


def test_an_unbound_session_that_wrote_is_asked_once(lines):
    agent = lines.agent()
    agent.write("a.txt")
    assert "LINE.md" in agent.reply(FULL).stop().refusal
    assert not agent.stop()
    agent.hand_off("rest", "Finish it")
    assert "rest is handed off" in agent.stop().notice


@pytest.mark.parametrize("attended", [True, False])
def test_the_write_gate_closes_on_unattended_sessions_only(lines, attended):
    agent = lines.agent("billing", attended=attended)
    look(agent.reply(FULL))
    assert not any(agent.write(f"{index}.txt") for index in range(10))
    assert bool(agent.write("late.txt").refusal) == bool(agent.shell("touch late").refusal) == (not attended)
    assert not agent.read("vat.py") and not agent.hand_off()
    assert not agent.shell("git add -A && git commit -qm \"$(cat <<'EOF'\nWork (all of it)\nEOF\n)\"")


def test_a_subagent_is_never_told_to_hand_off(lines):
    agent = lines.agent("billing").reply(FULL)
    assert not agent.read("vat.py", agent_id="sub")
    assert not agent.stop(background_tasks=[{"type": "subagent", "status": "running"}])
    assert agent.stop().refusal


def test_the_size_is_the_last_iterations(lines):
    agent = lines.agent("billing")
    steps = [{"type": "message", "input_tokens": 160_000}] * 2 + [{"type": "advisor_message", "input_tokens": 400_000}]
    agent.record({"type": "assistant", "message": {"usage": {"input_tokens": 320_000, "iterations": steps}}})
    assert not agent.stop() and lines.rows("sessions")[0]["size"] == 160_000


def test_a_missing_or_torn_transcript(lines):
    agent = lines.agent("billing")
    assert not agent.stop()
    agent.reply(20_000)
    record = {"type": "assistant", "message": {"usage": {"input_tokens": FULL}, "content": "税"}}
    data = json.dumps(record, ensure_ascii=False).encode()
    with agent.transcript.open("ab", buffering=0) as file:
        file.write(data[:-4])
        assert not agent.stop() and lines.rows("sessions")[0]["size"] == 20_000
        file.write(data[-4:] + b"\n")
    assert agent.stop().refusal


def test_the_size_is_found_behind_a_huge_line_of_a_huge_transcript(lines):
    agent = lines.agent("billing")
    with agent.transcript.open("wb") as file:
        file.seek(600 << 20)
        file.write(b"\n")
    agent.reply(FULL).record({"type": "user", "message": {"content": "x" * (5 << 20)}})
    assert agent.stop().refusal


def test_only_a_real_change_marks_the_line(lines):
    agent = lines.agent("billing")
    agent.shell("eval true")
    agent.stop()
    assert lines.line("billing")["stale"] == []
    agent.shell("echo x > new.txt")
    assert lines.line("billing")["stale"] == []  # it is still at work
    agent.end()
    assert lines.line("billing")["stale"] == [f"session {agent.id[:8]} changed new.txt and left no handoff"]
    lines.run("handoff", "billing")
    assert lines.line("billing")["stale"] == []


def test_a_broken_template_does_not_switch_the_guard_off(project):
    project.open_line()
    project.write(".continuity/templates/en/hand-off.j2", "{{ nonsense }}")
    assert "Keep the Goal" in project.agent("billing").reply(FULL).stop().refusal
    assert "hand-off.j2" in project.faults()


def test_a_broken_config_leaves_the_last_good_one_in_force(lines):
    lines.write(".continuity/config.yaml", "guard: {handoff_at: 50000}")
    agent = lines.agent("billing")
    lines.write(".continuity/config.yaml", "guard: {handoff: 9}")
    assert agent.reply(60_000).stop().refusal
    assert "config.yaml:1" in lines.run("state").stdout
