"""What git does to a line's files changes nothing. Going back, or away, is a command."""

import re
import shutil

import pytest

from tests.record.scenes import CHECK, FILE, STEPS, bundle, in_force, notes, run_chain

BEHIND = "its file is missing or is an earlier version"


def close_step(box):
    box.run("handoff", "billing", "--done", "1")


def add_note(box, text):
    return box.json("note", "add", "billing", text)["id"]


def names(box):
    return [line["name"] for line in box.json("state")["lines"]]


def test_a_hard_reset_rewinds_neither_steps_nor_notes(shop):
    wrong = add_note(shop, "No drafts are stored.")
    shop.commit()
    close_step(shop)
    close_step(shop)
    shop.run("note", "retract", wrong, "--why", "There are forty.")
    add_note(shop, "Drafts keep the old rounding.")
    shop.git("reset", "--hard")
    assert in_force(shop)["next"] == STEPS[2:]
    assert notes(shop) == ["Drafts keep the old rounding."]
    assert BEHIND in shop.run("state").stdout
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", ["clean -fd", "stash -u", "clean -xfd"])
def test_a_store_that_was_never_committed_outlives_its_files(shop, command):
    add_note(shop, "Drafts keep the old rounding.")
    shop.git(*command.split())
    assert shop.line("billing")["next"] == STEPS
    assert notes(shop) == ["Drafts keep the old rounding."]
    assert STEPS[0] in shop.agent().prompt("continuity state --line billing").context
    assert STEPS[0] in shop.bundle().read_text()


def test_a_hop_that_checks_the_files_out_repeats_no_step(shop):
    shop.commit()
    assert run_chain(shop, "script", f'test "$STEP" != "{STEPS[2]}" || git checkout -- .') == STEPS


def test_a_file_that_git_put_back_is_no_handoff(shop):
    shop.commit()
    script = f'if test "$STEP" = "{STEPS[2]}"; then git checkout -- .; else continuity handoff billing --done 1; fi'
    assert run_chain(shop, "only-script", script) == STEPS[:3]
    assert shop.json("auto", "list")[-1]["status"] == "failed"
    assert in_force(shop)["next"] == STEPS[2:]


def test_a_hop_that_cleans_everything_away_still_hands_on(shop):
    shop.stub_host("only-script")
    shop.run("install", "claude", "--user")
    assert run_chain(shop, "only-script", "git clean -xfd; continuity handoff billing --done 1") == STEPS


def test_a_hop_that_seals_commits_on_a_branch_and_returns_keeps_its_step_closed(shop, hop):
    shop.commit()
    hop.shell("git checkout -qb step && echo 21 > vat.py")
    hop.shell("continuity handoff billing --done 1")
    hop.shell("git commit -qam Round && git checkout -q main")
    hop.stop()
    assert in_force(shop)["next"] == STEPS[1:]
    assert len(shop.rows("versions")) == 2


def test_a_hop_that_leaves_its_unsealed_handoff_on_a_branch_is_asked_for_it_again(shop, hop):
    shop.commit()
    hop.shell("git checkout -qb step && echo 21 > vat.py")
    hop.write(FILE, bundle(STEPS[1:]))
    hop.shell("git commit -qam Round && git checkout -q main")
    assert hop.stop().refusal
    assert len(shop.rows("versions")) == 1
    hop.write(FILE, bundle(STEPS[1:]))
    assert not hop.stop().refusal
    assert in_force(shop)["next"] == STEPS[1:]


def test_the_file_is_put_right_before_an_agent_reads_it(shop):
    shop.commit()
    close_step(shop)
    agent = shop.agent("billing")
    agent.shell("git checkout -- .")
    assert f"## Done\n- {STEPS[0]}" in agent.output(f"cat {FILE}")


@pytest.mark.parametrize("sealed_here", [True, False], ids=["own version", "a teammate's"])
def test_an_edit_of_a_file_that_git_put_back_reopens_nothing(shop, sealed_here):
    shop.commit()
    if not sealed_here:
        shop.forget_record()
    close_step(shop)
    shop.git("checkout", "--", ".")
    shop.bundle().write_text(shop.bundle().read_text() + "- Tell support\n")
    shop.run("handoff", "billing")
    assert in_force(shop)["next"] == [*STEPS[1:], "Tell support"]


def test_an_agent_is_not_given_an_edit_of_an_earlier_version_to_work_on(shop):
    shop.commit()
    shop.run("handoff", "billing", "--done", "1", "--add", "Tell support")
    shop.git("checkout", "--", ".")
    shop.bundle().write_text(shop.bundle().read_text() + "- Raise the version\n")
    agent = shop.agent("billing")
    agent.write(FILE, re.sub(r".* Tell support\n", "", shop.bundle().read_text()))
    agent.stop()
    assert in_force(shop)["next"] == [*STEPS[1:], "Raise the version"]


def test_a_version_stamped_by_a_fast_clock_does_not_come_back(shop):
    shop.bundle().write_text(re.sub(r'"time": "\d{4}', '"time": "2999', shop.bundle().read_text()))
    shop.commit()
    shop.forget_record()
    close_step(shop)
    shop.git("checkout", "--", ".")
    assert in_force(shop)["next"] == STEPS[1:]
    close_step(shop)
    assert in_force(shop)["next"] == STEPS[2:]


def test_a_teammates_newer_version_counts(shop):
    shop.commit()
    clone = shop.folder / "clone"
    shop.git("clone", "-q", ".", clone)
    shop.run("handoff", "billing", "--done", "1", cwd=clone)
    shop.commit(cwd=clone)
    shop.git("pull", "-q", clone, "main")
    assert in_force(shop)["next"] == STEPS[1:]


def test_an_earlier_version_can_be_sealed_again(shop):
    close_step(shop)
    shop.commit()
    shop.run("handoff", "billing", "--verify", "true", "--add", "Tell support")
    said = shop.run("handoff", "billing", "-", stdin=shop.run("log", "billing", "--show", "1").stdout).stdout
    assert "version 4" in said
    shop.git("checkout", "--", ".")
    line = in_force(shop)
    assert line["next"] == STEPS
    assert line["done"] == []
    assert line["verify"] == CHECK


def test_a_line_that_was_closed_and_deleted_can_be_made_again(shop):
    shop.run("done", "billing", "--force")
    shop.commit()
    shop.bundle().unlink()
    assert names(shop) == []
    shop.run("handoff", "billing", "--goal", "Refunds are itemised", "--next", "List the items")
    line = in_force(shop)
    assert line["next"] == ["List the items"]
    assert not line["constraints"]
    assert not line["verify"]


def test_installing_beside_a_store_on_another_branch_blocks_no_checkout(sandbox):
    sandbox.git("checkout", "-qb", "feat")
    sandbox.run("init")
    sandbox.open_line()
    sandbox.commit()
    sandbox.git("checkout", "-q", "main")
    sandbox.run("install", "claude")
    assert names(sandbox) == ["billing"]
    sandbox.git("checkout", "-q", "feat")
    assert sandbox.git("status", "--porcelain") == ""


def test_a_removed_line_stays_away_and_its_name_is_free(shop):
    add_note(shop, "Drafts keep the old rounding.")
    shop.commit()
    shop.run("remove", "billing")
    assert not shop.bundle().exists()
    shop.git("reset", "--hard")
    assert names(shop) == []
    shop.run("handoff", "billing", "--goal", "Refunds are itemised", "--next", "List the items")
    assert not in_force(shop)["constraints"]
    assert notes(shop) == []


def test_a_removed_line_can_be_brought_back_and_its_unsealed_edit_is_kept(shop):
    shop.bundle().write_text(shop.bundle().read_text() + "- Tell support\n")
    shop.run("remove", "billing")
    [kept] = (shop.root / ".git/continuity/drafts").iterdir()
    assert "Tell support" in kept.read_text()
    shop.run("handoff", "billing", "-", stdin=shop.run("log", "billing", "--show", "last").stdout)
    assert in_force(shop)["next"] == STEPS


def test_removing_cancels_what_waits_and_frees_its_sessions(shop):
    agent = shop.agent("billing")
    shop.stub_host("step")
    shop.run("auto", "add", "billing", "--in", "1h")
    shop.run("remove", "billing")
    assert [automation["status"] for automation in shop.settled()] == ["cancelled"]
    assert not agent.write("vat.py")
    assert not agent.stop()


def test_a_line_whose_notes_cannot_be_read_is_not_half_removed(shop):
    shop.write(".continuity/notes/billing.md", "\0")
    shop.run("remove", "billing", code=1)
    assert len(shop.rows("versions")) == 1


def test_a_broken_line_can_be_removed(shop):
    shop.bundle().write_bytes(b"\xff")
    shop.run("remove", "billing")
    assert names(shop) == []


@pytest.mark.parametrize("command", [["remove", "billing"], ["rename", "billing", "vat"]], ids=["remove", "rename"])
def test_a_line_that_a_hop_is_on_stays(shop, hop, command):
    assert shop.json(*command, code=1)["reason"] == "line_in_use"


def test_a_renamed_line_takes_its_history_along_and_its_old_name_stays_away(shop):
    wrong = add_note(shop, "No drafts are stored.")
    add_note(shop, "Drafts keep the old rounding.")
    shop.commit()
    shop.run("note", "retract", wrong, "--why", "There are forty.")
    run_chain(shop, "only-script", "continuity handoff billing --done 1 --status blocked")
    agent = shop.agent("billing")
    shop.run("rename", "billing", "增值税")
    shop.git("reset", "--hard")
    shop.git("clean", "-fd")
    assert names(shop) == ["增值税"]
    assert in_force(shop, "增值税")["next"] == STEPS[1:]
    assert notes(shop, "增值税") == ["Drafts keep the old rounding."]
    assert len(shop.json("log", "增值税")["versions"]) == 2
    assert shop.json("log", "增值税")["hops"]
    assert "state of line 增值税" in agent.prompt("Go on.").context


@pytest.mark.parametrize("sealed_here", [True, False], ids=["own line", "a teammate's"])
def test_a_line_can_get_its_name_back(shop, sealed_here):
    add_note(shop, "Drafts keep the old rounding.")
    if not sealed_here:
        shop.forget_record()
    shop.run("rename", "billing", "Billing")
    shop.run("rename", "Billing", "vat")
    shop.run("rename", "vat", "billing")
    assert names(shop) == ["billing"]
    assert notes(shop) == ["Drafts keep the old rounding."]


@pytest.mark.parametrize("name", ["search", "SEARCH", "billing", "../out", ""])
def test_a_name_that_is_taken_or_illegal_is_refused(shop, name):
    shop.open_line("search")
    shop.run("rename", "billing", name, code=1)
    assert names(shop) == ["billing", "search"]


def test_a_note_that_only_the_file_got_is_in_the_record_when_the_turn_ends(shop):
    agent = shop.agent("billing")
    add_note(shop, "Drafts keep the old rounding.")
    shutil.rmtree(shop.root / ".git/continuity/notes")
    assert not agent.stop()
    shop.git("clean", "-xfd")
    assert notes(shop) == ["Drafts keep the old rounding."]
