import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest


def holders(project):
    return [lock["owner"] for lock in project.json("lock", "status")["locks"]]


def test_the_first_write_takes_the_lease_and_the_loser_can_only_read(lines):
    first, second = lines.agent("billing"), lines.agent("search")
    first.read("vat.py")
    assert holders(lines) == []
    assert not first.write("a.txt")
    assert holders(lines) == [first.id]
    for answer in (second.write("b.txt"), second.shell("touch b.txt")):
        assert f"held by billing (claude {first.id[:8]})" in answer.refusal and "Report only" in answer.refusal
    assert not second.read("vat.py") and not second.shell("git status | cat") and not second.write(lines.home / "x")
    second.stop()
    assert holders(lines) == [first.id]
    first.stop()
    assert not second.write("b.txt")


@pytest.mark.portable
def test_of_sessions_that_write_at_once_one_wins(lines):
    agents = [lines.agent(line) for line in ("billing", "search") * 3]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda agent: agent.before("Write", {"file_path": "a.txt"}), agents))
    assert sum(not answer.refusal for answer in answers) == 1


def test_enforcement_can_be_switched_off(lines):
    lines.user_config("lock: {enforce: false}")
    lines.agent("billing").write("a.txt")
    assert not lines.agent("search").write("b.txt")


@pytest.mark.parametrize("ending", ["SessionEnd", "StopFailure"])
def test_an_ending_without_stop_releases(lines, ending):
    agent = lines.agent("billing")
    agent.write("a.txt")
    assert len(holders(lines)) == 1
    agent.fire(ending)
    assert holders(lines) == []


@pytest.mark.parametrize(
    ("kind", "kept"), [("subagent", True), ("workflow", True), ("teammate", True), ("shell", False), ("monitor", False)]
)
def test_a_background_subagent_keeps_the_lease_and_a_dev_server_does_not(lines, kind, kept):
    agent = lines.agent("billing")
    assert not agent.write("a.txt", agent_id="sub")
    agent.stop(background_tasks=[{"type": kind, "status": "running"}])
    assert bool(holders(lines)) == kept
    agent.stop(background_tasks=[])
    assert holders(lines) == []


def test_an_idle_lease_lapses_but_not_during_a_tool_call(lines):
    lines.user_config("lock: {idle: 0.3s}")
    first, second = lines.agent("billing"), lines.agent("search")
    first.write("a.txt")
    time.sleep(0.4)
    assert not second.before("Bash", {"command": "make"})
    time.sleep(0.4)
    assert "held by search" in first.write("a.txt").refusal


def test_a_killed_holder_frees_the_lease_at_once(lines):
    with subprocess.Popen(["sleep", "60"]) as host:
        lines.agent("billing", pid=host.pid).before("Bash", {"command": "make"})
        assert holders(lines)
        host.kill()  # and it is a zombie until we wait for it
        assert not lines.agent("search").write("a.txt")


@pytest.mark.portable
def test_an_interrupt_in_the_transcript_frees_the_lease(lines):
    agent = lines.agent("billing")
    agent.before("Bash", {"command": "make"})
    content = [{"type": "text", "text": "[Request interrupted by user for tool use]"}]
    agent.record({"type": "user", "message": {"content": content}, "timestamp": datetime.now(UTC).isoformat()})
    assert holders(lines) == []
    agent.prompt("go on")
    agent.write("a.txt")
    assert holders(lines) == [agent.id]


def test_a_sandbox_with_its_own_pids_does_not_take_a_holder_for_dead(lines):
    sandboxed = ["/usr/bin/unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run(["sh", "-c", " ".join([*sandboxed, "true"])], capture_output=True).returncode:
        pytest.skip("cannot make a pid namespace here")
    lines.agent("billing").write("a.txt")
    command = [*sandboxed, "continuity", "lock", "acquire", "search"]
    assert subprocess.run(command, cwd=lines.root, env=lines.env, capture_output=True).returncode == 75


def test_unbound_sessions_never_block_and_are_told_once(lines):
    one, two = lines.agent(), lines.agent()
    assert not one.write("a.txt") and not two.write("b.txt") and holders(lines) == []
    lines.agent("billing").write("c.txt")
    assert "being written by the line billing" in one.write("a.txt").context
    assert not one.write("d.txt")


def test_a_manual_lease_stops_an_unbound_sessions_edit_tools_only(lines):
    lines.run("lock", "acquire", "billing", "--owner", "deploy")
    agent = lines.agent()
    assert "deploy" in agent.write("a.txt").refusal
    assert not agent.shell("touch a.txt").refusal


def test_an_agent_is_not_locked_out_by_its_own_commands(lines):
    agent = lines.agent("billing")
    agent.shell("continuity lock run billing -- touch ran")
    assert (lines.root / "ran").exists() and holders(lines) == [agent.id]
    agent.shell("continuity lock acquire billing --owner me")
    assert not agent.write("a.txt")
    agent.stop()
    assert holders(lines) == ["me"]


def test_another_lines_bundle_is_out_of_bounds(lines):
    agent, before = lines.agent("billing"), lines.bundle("search").read_bytes()
    for answer in (
        agent.hand_off("search"),
        agent.hand_off("SEARCH"),
        agent.shell("echo x >> .continuity/lines/search.md"),
        agent.shell("sed -i s/a/b/ .continuity/lines/search.md"),
        agent.shell("continuity handoff --note hello search"),
    ):
        assert "may not change the bundle of search" in answer.refusal
    assert lines.json("handoff", "search", "--done", "1", env=agent.env, code=1)["reason"] == "not_yours"
    assert lines.bundle("search").read_bytes() == before
    assert not agent.shell("cat .continuity/lines/search.md; git add .continuity/lines/search.md")


def test_a_bound_session_may_create_lines_and_a_loser_may_hand_off(lines):
    lines.agent("search").write("a.txt")
    agent = lines.agent("billing")
    assert not agent.hand_off("new", "One") and not agent.hand_off("new", "Two") and not agent.hand_off("billing")
    agent.stop()
    assert lines.line("new")["sealed"] and lines.line("billing")["next"] == ["Migrate drafts"]
    assert "held by search" in lines.agent().hand_off("search").refusal


def test_a_superseded_session_sees_the_new_state_before_it_writes(lines):
    agent = lines.agent("billing")
    lines.run("handoff", "billing", "--next", "A new plan")
    assert "1. A new plan" in agent.write("a.txt").refusal
    assert not agent.write("a.txt")
    agent.stop()
    lines.run("handoff", "billing", "--next", "A newer plan")
    assert "1. A newer plan" in agent.prompt("go on").context
    assert not agent.write("a.txt")


def test_each_worktree_has_its_lease_and_each_line_one_writer(lines):
    side = lines.worktree()
    lines.agent("billing").write("a.txt")
    assert "held by billing" in lines.agent("billing", cwd=side).write("a.txt").refusal
    other = lines.agent("search", cwd=side)
    assert not other.write("a.txt")
    assert "held by billing" in other.write(lines.root / "b.txt").refusal
    assert sorted(lock["tree"] for lock in lines.json("state")["locks"]) == sorted(map(str, (lines.root, side)))


def test_a_worktree_edits_a_draft_which_the_hook_seals(lines):
    lines.commit()
    side = lines.worktree()
    agent = lines.agent(cwd=side)
    draft = side / ".continuity/drafts/billing.md"
    assert str(draft) in agent.prompt("continuity state --line billing").context
    assert draft.read_text() == lines.bundle().read_text()
    assert str(draft) in agent.hand_off("billing").refusal
    agent.hand_off("billing", "From the side", folder="drafts")
    agent.stop()
    assert lines.line("billing")["next"] == ["From the side"] and '"branch": "side"' in lines.bundle().read_text()
    assert lines.git("status", "--porcelain", cwd=side) == ""


def test_a_draft_does_not_overwrite_a_newer_bundle(lines):
    side = lines.worktree()
    agent = lines.agent("billing", cwd=side)
    agent.hand_off("billing", "From the side", folder="drafts")
    lines.run("handoff", "billing", "--next", "From a person")
    assert "changed after this draft was made" in agent.stop().refusal
    assert lines.line("billing")["next"] == ["From a person"]
    [kept] = (lines.root / ".git/continuity/drafts").iterdir()
    assert "From the side" in kept.read_text()


def test_every_write_of_a_reply_waits_until_the_new_state_has_been_sent(lines):
    agent = lines.agent("billing")
    lines.run("handoff", "billing", "--next", "A new plan")
    first, second = (agent.before("Write", {"file_path": name}) for name in ("a.txt", "b.txt"))
    assert "A new plan" in first.refusal and "before the new state" in second.refusal
    agent.fire("PostToolBatch", tool_calls=[])
    assert not agent.write("b.txt")


def test_new_state_that_a_subagent_was_shown_reaches_its_parent_too(lines):
    agent = lines.agent("billing")
    lines.run("handoff", "billing", "--next", "A new plan")
    assert "A new plan" in agent.write("a.txt", agent_id="sub").refusal
    assert "A new plan" in agent.read("vat.py").context


@pytest.mark.parametrize(("written", "bound"), [(["billing"], "billing"), (["billing", "search"], "")])
def test_subagents_bind_their_parent_only_if_they_wrote_one_bundle(lines, written, bound):
    agent = lines.agent()
    for line in written:
        assert not agent.write(lines.bundle(line), f"## Goal\nThe goal of {line}\n## Next\n- New\n", agent_id=line)
    assert not agent.stop().refusal
    assert lines.rows("sessions")[0].get("line", "") == bound
    assert all(lines.line(line)["sealed"] and lines.line(line)["next"] == ["New"] for line in written)


def test_a_host_that_dies_before_it_sends_its_payload_raises_no_alarm(lines):
    assert lines.agent().send("").stdout == b"" and not lines.faults()


@pytest.mark.parametrize(
    ("tool", "arguments", "refused"),
    [
        ("Monitor", {"command": "make watch"}, True),
        ("Monitor", {"command": "tail -f build.log | grep error"}, False),
        ("Skill", {"command": "review"}, False),
        ("mcp__files__write_file", {"path": "a.txt"}, True),
        ("mcp__files__write_file", {"path": "~/a.txt"}, False),
        ("mcp__files__read_file", {"path": "a.txt"}, False),
        ("mcp__files__edit_file", {"path": "a.txt", "dryRun": True}, False),
        ("mcp__files__move_file", {"source": "a.txt", "destination": "~/a.txt"}, True),
        ("mcp__files__copy_file", {"source": "a.txt", "destination": "~/a.txt"}, False),
        ("mcp__code__replaceSymbolBody", {"relative_path": "vat.py"}, True),
        ("mcp__git__git_reset", {"repo_path": "."}, True),
        ("mcp__forge__create_or_update_file", {"owner": "a", "repo": "b", "path": "a.txt"}, False),
        ("mcp__tools__text_editor", {"command": "str_replace", "path": "a.txt"}, True),
        ("mcp__tools__text_editor", {"command": "view", "path": "a.txt"}, False),
        ("mcp__tools__start_process", {"command": "make"}, True),
        ("mcp__tools__shell_execute", {"command": ["git", "status"]}, False),
        ("mcp__tools__run", {"command": "sed", "args": ["-i", "1d", "vat.py"]}, True),
        ("mcp__files__write_files", {"files": [{"path": "~/a.txt"}, {"path": "a.txt", "content": "a"}]}, True),
        ("mcp__tracker__add_attachment", {"file_path": "vat.py"}, False),
        ("mcp__database__run_query", {"command": "select 1"}, False),
        ("mcp__tools__write", {"path": 7, "command": {}}, False),
    ],
)
def test_other_tools_are_judged_by_their_command_or_by_their_name_and_path(lines, tool, arguments, refused):
    lines.run("lock", "acquire", "billing")
    assert bool(lines.agent("search").before(tool, arguments).refusal) == refused


def test_a_write_through_mcp_is_work_but_no_sign_that_edits_are_allowed(lines):
    agent = lines.agent("billing")
    agent.use("mcp__files__write_file", {"path": "a.txt"}, lambda: str(lines.write("a.txt", "a\n")))
    assert holders(lines) == [agent.id]
    agent.stop()
    assert lines.rows("marks")[0]["files"] == ["a.txt"]
    assert not lines.rows("sessions")[0].get("edits_allowed")


def test_a_command_is_charged_to_each_tree_that_it_reaches_into(lines):
    other = lines.agent("search", cwd=lines.worktree())
    lines.agent("billing").write("vat.py", "rate = 21\n")
    for command in (
        f"cd {lines.root} && echo > f",
        "cd ../shop && touch f",
        "git -C ../shop checkout -- .",
        "rm ../shop/vat.py",
        "rm -r ../shop",
        "cp -t ../shop README.md",
    ):
        assert "held by billing" in other.shell(command).refusal
    assert (lines.root / "vat.py").read_text() == "rate = 21\n"
    assert not (lines.root / "f").exists()
    assert not other.shell("(cd ../shop && git diff) > patch; touch own").refusal


def test_output_that_goes_outside_the_tree_is_no_write_to_it(lines):
    lines.agent("billing").write("a.txt")
    other = lines.agent("search")
    assert not other.shell("git log > ~/log.txt").refusal
    assert not other.shell('cd "$PWD" && git log > ~/log.txt').refusal
    assert "held by billing" in other.shell(f"cd ~ && ls > {lines.root}/log.txt").refusal
    assert "held by billing" in other.shell("cd ~/missing; ls > log.txt").refusal


def stuck_writer(project, kind="IMMEDIATE"):
    connection = sqlite3.connect(project.root / ".git/continuity/state.db", isolation_level=None)
    connection.execute(f"BEGIN {kind}")
    return closing(connection)


def test_a_refusal_needs_only_a_read(lines):
    rival = lines.agent("search")
    lines.agent("billing").write("a.txt")
    with stuck_writer(lines):
        assert "held by billing" in rival.before("Write", {"file_path": "b.txt"}).refusal


@pytest.mark.parametrize("kind", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_write_does_not_run_without_its_lease_while_the_run_state_is_stuck(project, kind):
    project.open_line("billing")
    agent = project.agent("billing")
    with stuck_writer(project, kind):
        assert "run state is busy" in agent.before("Write", {"file_path": "b.txt"}).refusal
        assert not agent.before("Read", {"file_path": "vat.py"})
    assert "database is locked" in project.faults()
    assert not agent.write("b.txt")


def test_an_ordinary_chat_needs_no_lease_while_the_run_state_is_stuck(project):
    project.open_line("billing")
    with stuck_writer(project):
        assert not project.agent().before("Write", {"file_path": "b.txt"})
