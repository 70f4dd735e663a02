"""A handoff is a proposal, and the record is out of a sandbox's reach: on the real hosts."""

import pytest

from tests.e2e.relay import Relay
from tests.harness import Read, Say, Shell, Write, conversations, turns
from tests.record.scenes import CHECK, CONSTRAINTS, FILE, STEPS, bundle

ASKED = "leaves out steps that are still open"


def with_line(world, host, repo):
    relay = Relay(world, host, repo)
    (repo / "vat.py").write_text("rate = 20\n")
    world.run("continuity", "handoff", "billing", "-", cwd=repo, stdin=bundle())
    return relay


def hands_off(repo, text):
    return [Write(repo / "rounding.py", "half = 1\n"), Read(repo / FILE), Write(repo / FILE, text), Say("Handed off.")]


def test_a_hop_cannot_omit_steps_drop_a_constraint_or_swap_the_check(world, model, claude, repo):
    relay = with_line(world, claude, repo)
    weakened = bundle(STEPS[1:2], constraints=CONSTRAINTS[1:], check="true")
    model.script = conversations([*hands_off(repo, weakened), Say("It is right as it is.")], [Say("I give up.")])
    first = relay.json("auto", "add", "billing", "--until-done")

    assert relay.statuses() == ["finished", "failed"]
    hop, successor = model.conversations
    assert [ASKED in request.new for request in hop] == [False] * 4 + [True]
    for words in (f"1. {STEPS[1]}\n2. {STEPS[2]}\n3. {STEPS[3]}", *CONSTRAINTS, CHECK):
        assert words in successor[0].text
    report = relay.run("auto", "show", first["id"])
    assert f'left out 2 open steps: "{STEPS[2]}", "{STEPS[3]}"' in report
    assert f'removed or changed the constraint "{CONSTRAINTS[0]}"' in report
    assert f'changed the check from "{CHECK}" to "true"' in report
    assert relay.json("auto", "show", first["id"])["closed_steps"] == STEPS[:1]


def test_a_hop_that_rewords_and_renumbers_is_not_asked_again(world, model, claude, repo):
    relay = with_line(world, claude, repo)
    steps = [
        "**Migrate the stored drafts** to per-item rounding (see `rounding.py`)",
        "Port the CSV exporter to the new totals",
        "Update the user manual",
    ]
    text = bundle([], done=["`vat.total` now rounds each item, half up; tests pass"])
    text = text.replace("## Next\n", "## Next\n" + "".join(f"{at}. {step}\n" for at, step in enumerate(steps, 1)))
    model.script = turns(*hands_off(repo, text))
    hop = relay.json("auto", "add", "billing")

    assert relay.statuses() == ["finished"]
    assert len(model.requests) == 4
    assert relay.line("billing")["next"] == steps
    report = relay.json("auto", "show", hop["id"])
    assert report["closed_steps"] == STEPS[:1]
    assert report["tried"] == []


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_commands_work_in_a_sandbox_that_keeps_the_record_read_only(world, model, host, repo):
    relay = with_line(world, host, repo)
    model.script = turns(
        Shell("touch .git/continuity/probe"),
        Shell("continuity note add billing 'Drafts keep the old rounding.'"),
        Shell("continuity handoff billing --done 1 --note 'Half up.'"),
        Shell("continuity handoff billing --add 'Tell support'"),
        Shell("continuity state --line billing"),
        Say("Handed off."),
    )
    host.run(relay.prompt("billing"), repo)

    assert relay.statuses() == []
    assert "Read-only file system" in model.requests[1].new
    assert f"1. {STEPS[1]}" in model.requests[5].new
    assert "Drafts keep the old rounding." in model.requests[5].new
    world.run("git", "clean", "-xfd", ".continuity", cwd=repo)
    assert relay.line("billing")["next"] == [*STEPS[1:], "Tell support"]
    assert [note["text"] for note in relay.json("note", "list")] == ["Drafts keep the old rounding.", "Half up."]


@pytest.mark.parametrize("host", ["codex"], indirect=True)
@pytest.mark.parametrize(
    ("command", "steps", "notes"),
    [
        ("continuity note add billing 'Half up.'", STEPS[1:], ["Half up."]),
        ("continuity log billing --show 1 | continuity handoff billing -", STEPS, []),
    ],
    ids=["a note alone", "going back"],
)
def test_one_sandboxed_command_reaches_the_record(world, model, host, repo, command, steps, notes):
    relay = with_line(world, host, repo)
    relay.run("handoff", "billing", "--done", "1")
    model.script = turns(Shell(command), Say("Done."))
    host.run(relay.prompt("billing"), repo)

    assert relay.statuses() == []
    world.run("git", "clean", "-xfd", ".continuity", cwd=repo)
    assert relay.line("billing")["next"] == steps
    assert [note["text"] for note in relay.json("note", "list")] == notes


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_a_sandboxed_hop_is_known_and_its_command_is_weighed(world, model, host, repo):
    relay = with_line(world, host, repo)
    model.script = turns(
        Shell("continuity remove billing"),
        Shell("continuity handoff billing --done 1 --verify true"),
        Say("Handed off."),
    )
    hop = relay.json("auto", "add", "billing")

    assert relay.statuses() == ["finished"]
    assert "that command is for the user" in model.requests[1].new
    report = relay.json("auto", "show", hop["id"])
    assert report["closed_steps"] == STEPS[:1]
    assert report["tried"] == [f'changed the check from "{CHECK}" to "true"']
