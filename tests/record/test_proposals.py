"""What becomes of each change that an agent makes to its bundle, with a person watching and without."""

import pytest

from tests.record.scenes import CHECK, CONSTRAINTS, FILE, GOAL, STEPS, bundle, in_force, run_chain

FIRST, SECOND, THIRD, FOURTH = STEPS
REWORDED = ["Update the manual", "Migrate the stored drafts", "Port the CSV exporter's header", "Add a changelog entry"]
WEAKENINGS = {
    "constraint removed": ({"constraints": CONSTRAINTS[1:]}, "removed or changed the constraint"),
    "constraint changed": ({"constraints": ["Touch the ledger schema freely.", CONSTRAINTS[1]]}, "the constraint"),
    "check": ({"check": "true"}, f'changed the check from "{CHECK}" to "true"'),
    "check removed": ({"check": ""}, f'changed the check from "{CHECK}" to none'),
    "goal": ({"goal": "Invoices look plausible"}, "changed the goal"),
}


@pytest.fixture(params=["attended", "hop", "headless"])
def agent(request, shop):
    if request.param == "hop":
        return request.getfixturevalue("hop")
    return shop.agent("billing", attended=request.param == "attended")


def propose(agent, text):
    assert not agent.write(FILE, text).refusal
    return agent.stop()


def sealed(box):
    return box.rows("versions")[-1]


def report(box):
    return box.json("auto", "show", box.rows("automations")[0]["id"])


def test_the_given_step_closes_when_taken_out_and_any_other_when_moved_to_done(shop, agent):
    assert not propose(agent, bundle([SECOND, FOURTH], done=[THIRD])).refusal
    assert sealed(shop)["closed"] == [FIRST, THIRD]
    assert sorted(in_force(shop)["done"]) == sorted([FIRST, THIRD])


def test_steps_may_be_reworded_split_reordered_and_added(shop, agent):
    steps = [*REWORDED, "Port the CSV exporter's rows"]
    assert not propose(agent, bundle(steps, done=["Rounding now happens in vat.total"])).refusal
    assert in_force(shop)["next"] == steps
    assert sealed(shop)["closed"] == [FIRST]
    assert sealed(shop)["dropped"] == []


def test_a_step_dropped_with_a_reason_is_not_closed(shop, agent):
    assert not propose(agent, bundle([SECOND, FOURTH], dropped=[f"{THIRD}: nothing uses it"])).refusal
    assert in_force(shop)["next"] == [SECOND, FOURTH]
    assert sealed(shop)["closed"] == [FIRST]
    assert sealed(shop)["dropped"] == [THIRD]


def test_anyone_may_add_a_constraint(shop, agent):
    assert not propose(agent, bundle(constraints=[*CONSTRAINTS, "Use decimals."])).refusal
    assert "Use decimals." in in_force(shop)["constraints"]


def test_words_that_a_step_could_hold_close_nothing(shop, agent):
    steps = ["Move orders from pending → completed", "Make the worker emit DONE", "DONE flag must be renamed"]
    assert not propose(agent, bundle(STEPS + steps)).refusal
    assert in_force(shop)["next"] == STEPS + steps


def test_steps_that_an_attended_agent_leaves_out_are_dropped_and_its_user_is_told(shop):
    answer = propose(shop.agent("billing"), bundle([SECOND]))
    assert f"dropped: {THIRD}; dropped: {FOURTH}" in answer.notice
    assert in_force(shop)["next"] == [SECOND]
    assert sealed(shop)["closed"] == [FIRST]


def test_a_hop_is_asked_once_about_steps_that_it_leaves_out_and_they_stay_open(shop, hop):
    assert f'"{THIRD}", "{FOURTH}"' in propose(hop, bundle([SECOND])).refusal
    assert not hop.stop().refusal
    assert in_force(shop)["next"] == STEPS[1:]
    assert report(shop)["closed_steps"] == [FIRST]
    assert report(shop)["tried"] == [f'left out 2 open steps: "{THIRD}", "{FOURTH}"']


def test_a_hop_that_is_asked_may_give_a_reason(shop, hop):
    assert propose(hop, bundle([SECOND])).refusal
    assert not propose(hop, bundle([SECOND], dropped=["Step 3 - nothing uses it"])).refusal
    assert in_force(shop)["next"] == [SECOND, FOURTH]
    assert report(shop)["dropped_steps"] == [THIRD]
    assert report(shop)["closed_steps"] == [FIRST]


def test_a_hop_is_asked_once_by_the_command_too(shop, hop):
    command = f"continuity handoff billing --done 1 --next '{SECOND}' --verify true"
    assert "leaves out steps" in hop.output(command)
    assert "not accepted" in hop.output(command)
    assert not hop.stop().refusal
    assert in_force(shop)["next"] == STEPS[1:]
    assert in_force(shop)["verify"] == CHECK


@pytest.mark.parametrize(("change", "words"), WEAKENINGS.values(), ids=WEAKENINGS)
def test_an_attended_agent_may_change_the_terms_and_its_user_is_shown(shop, change, words):
    before = in_force(shop)
    assert words in propose(shop.agent("billing"), bundle(**change)).notice
    after = in_force(shop)
    assert [before[key] != after[key] for key in ("goal", "constraints", "verify")].count(True) == 1


@pytest.mark.parametrize(("change", "words"), WEAKENINGS.values(), ids=WEAKENINGS)
def test_a_hop_cannot_change_the_terms_and_the_report_says_that_it_tried(shop, hop, change, words):
    assert not propose(hop, bundle(STEPS[1:], **change)).refusal
    line = in_force(shop)
    assert line["goal"] == GOAL
    assert line["verify"] == CHECK
    assert line["constraints"] == "\n".join(f"- {constraint}" for constraint in CONSTRAINTS)
    [attempt] = report(shop)["tried"]
    assert words in attempt


def test_a_headless_session_that_no_automation_started_cannot_either(shop):
    assert "not accepted" in propose(shop.agent("billing", attended=False), bundle(check="true")).notice
    assert in_force(shop)["verify"] == CHECK


def test_a_commit_does_not_make_a_hops_proposal_stand(shop, hop):
    hop.write(FILE, bundle(STEPS[1:], goal="Anything", check="true"))
    hop.shell("git add -A && git commit -qm Step")
    assert not hop.stop().refusal
    assert in_force(shop)["goal"] == GOAL
    assert in_force(shop)["verify"] == CHECK


def test_a_hop_that_is_killed_after_writing_is_weighed_all_the_same(shop):
    script = f"cat > {FILE} <<'END'\n{bundle([SECOND], check='true')}END"
    shop.stub_host("dies-after-script")
    shop.write(shop.home / "script", script)
    shop.run("auto", "add", "billing")
    shop.settled()
    assert in_force(shop)["next"] == STEPS[1:]
    assert in_force(shop)["verify"] == CHECK


def test_a_hops_done_runs_the_check_that_stands(shop, hop):
    hop.write(FILE, bundle([], check="true", done=STEPS))
    (shop.root / "vat.py").unlink()
    assert "The check failed" in hop.output("continuity done billing")
    assert in_force(shop)["status"] != "done"


FOR_PEOPLE = [
    "done billing --force",
    "handoff billing --new-goal --goal Anything",
    "remove billing",
    "rename billing vat",
    "auto add billing",
    "start billing",
    "auto resume",
    "lock release --force",
    "doctor --repair",
    "install claude",
    "uninstall claude",
]


def test_a_hop_cannot_run_its_users_commands_however_it_spells_them(shop):
    rows = [f"continuity {command}" for command in FOR_PEOPLE]
    rows += [
        'c=continuity; "$c" done billing --for""ce',
        'env -i HOME="$HOME" PATH="$PATH" continuity remove billing',
        'here=$PWD; (cd /; continuity -C "$here" remove billing)',
    ]
    assert run_chain(shop, "only-script", "\n".join(rows)) == [FIRST]
    assert shop.journal("script")[0]["output"].count("that command is for the user") == len(rows)
    assert len(shop.rows("versions")) == 1


def test_a_person_who_takes_a_hop_over_may(shop, hop):
    hop.prompt("I am here now.")
    assert "Closed billing" in hop.output("continuity done billing --force")


def test_a_persons_edit_counts_at_once_and_may_change_the_terms(shop):
    shop.bundle().write_text(shop.bundle().read_text().replace(CHECK, "true").replace(f"- {THIRD}\n", ""))
    assert in_force(shop)["next"] == [FIRST, SECOND, FOURTH]
    assert f"dropped: {THIRD}" in shop.run("handoff", "billing").stdout
    assert in_force(shop)["verify"] == "true"


def test_a_persons_edit_in_the_middle_of_a_hop_stands_and_the_hop_is_shown_it(shop, hop):
    shop.bundle().write_text(shop.bundle().read_text().replace(CHECK, "test -d .").replace(f"- {THIRD}\n", ""))
    assert "test -d ." in hop.write("vat.py").refusal
    hop.read("vat.py")
    assert not propose(hop, bundle([SECOND, FOURTH], check="test -d .")).refusal
    assert in_force(shop)["next"] == [SECOND, FOURTH]
    assert in_force(shop)["verify"] == "test -d ."
    assert report(shop)["tried"] == []


def test_a_persons_edit_is_not_the_hops_handoff(shop, hop):
    hop.write("vat.py")
    shop.bundle().write_text(shop.bundle().read_text().replace(f"- {THIRD}\n", ""))
    hop.stop()
    assert in_force(shop)["next"] == [FIRST, SECOND, FOURTH]
    assert not shop.rows("automations")[0].get("sealed")


def test_an_edit_made_while_a_hops_command_runs_is_weighed_as_the_hops_but_is_not_lost(shop, hop):
    def edit():
        shop.bundle().write_text(shop.bundle().read_text().replace(CHECK, "make check"))
        return ""

    hop.use("Bash", {"command": "make build"}, edit)
    hop.stop()
    assert in_force(shop)["verify"] == CHECK
    [kept] = (shop.root / ".git/continuity/drafts").iterdir()
    assert "make check" in kept.read_text()


def test_a_persons_command_does_not_vouch_for_what_the_hop_has_written(shop, hop):
    hop.write(FILE, bundle([SECOND], check="true"))
    shop.run("handoff", "billing", "--add", "Tell support")
    assert in_force(shop)["next"] == [*STEPS[1:], "Tell support"]
    assert in_force(shop)["verify"] == CHECK
    assert report(shop)["closed_steps"] == [FIRST]
