"""The lifecycle, under any order of its actors and with kills at any point."""

import json
import re
import shutil
import sys
import time
from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from continuity.errors import Refused
from continuity.ops.automations import commands, conclusion, lifecycle, status
from continuity.ops.lines import in_force
from continuity.ops.running import start
from continuity.ops.running.plan import Options
from continuity.ops.state import gather, overview
from tests.host_errors import claude_limit
from tests.runner.simulation import InProcessAgent, Machine

# Kept apart from the code's table, so that a change to either has to be meant. "-" is before its registration.
LEGAL = {
    "-": "pending refused manual",
    "pending": "running delegated manual refused missed cancelled",
    "delegated": "running refused missed cancelled",
    "running": "finished rejected failed missed manual cancelled",
    "missed": "running cancelled",
    "manual": "cancelled",
    "refused": "missed",
}
PLAN = {"billing": ["b1", "b2", "b3"], "search": ["s1", "s2"]}

DEEDS = ["honest", "honest", "lie", "lie", "nothing", "limit"]


class Relay(RuleBasedStateMachine):
    def __init__(self, box, pristine, seen):
        super().__init__()
        shutil.rmtree(box.root)
        shutil.copytree(pristine, box.root)
        self.box = box
        self.seen = seen
        self.deeds = DEEDS
        self.last_refusal = ""
        self.random = Random(0)
        self.patch = pytest.MonkeyPatch()
        self.machine = Machine(box.root, self.patch, self._host, self._check)
        self.project = self.machine.project()

    def teardown(self):
        try:
            if sys.exception() is None:
                self._the_work_can_be_finished()
            self.seen.update((row.before or "-", row.after) for row in self.project.db.transitions.all())
        finally:
            self.machine.shut_down()
            self.patch.undo()

    def _host(self, prompt):
        deed = self.random.choice(self.deeds)
        agent = InProcessAgent(self.box.env, self.box.root, attended=False, mode="acceptEdits")
        state = agent.prompt(prompt)
        if state.refusal or deed == "nothing":
            return ""
        if deed == "limit":
            return "\n".join(map(json.dumps, claude_limit(int(time.time()) + 600)))
        line = re.search(r"state of line (\S+)", state.context)[1]
        step, *rest = re.findall(r"(?m)^\d+\. (.*)", state.context)
        if deed == "honest":
            agent.write(step)
        text = f"## Goal\nThe goal of {line}\n## Next\n" + "".join(f"- {later}\n" for later in rest)
        agent.write(f".continuity/lines/{line}.md", text)
        agent.stop()
        return ""

    def _open(self, line):
        return in_force.recorded(self.project, line).bundle.next

    def _undone_but_closed(self, line):
        return {step for step in PLAN[line] if step not in self._open(line) and not (self.box.root / step).exists()}

    def _story(self):
        changes = [f"{row.line} {row.automation} {row.after} {row.reason}" for row in self.project.db.transitions.all()]
        return "\n".join([*changes, self.last_refusal])

    def _resumable(self):
        return any(map(status.can_resume, status.recent(self.project)))

    def _check(self, line):
        return not self._undone_but_closed(line)

    def _some_line(self):
        return self.random.choice(list(PLAN))

    def _someone(self):
        living = self.machine.living()
        return self.random.sample(living, min(1, len(living)))

    def _time_passes(self):
        self._all_go_on(self.random.randrange(25))
        self.machine.now += self.random.choice([0, 0, 0, 0, 11, 700])

    def _as_user(self, action, fate=""):
        def command():
            try:
                action(self.machine.project())
            except Refused as error:
                self.last_refusal = error.message

        user = self.machine.spawn("user", command)
        fate = fate or self.random.choice(["ends", "lingers", "is killed"])
        if fate == "ends":
            user.finish()
        elif fate == "is killed":
            user.kill(after=self.random.randrange(50))

    def _register(self, line, fate=""):
        def run(project):
            start.register(project, start.prepare(project, [line], Options(host="claude"), thorough=False))

        self._as_user(run, fate)

    def _all_go_on(self, rounds):
        for _ in range(rounds):
            for each in self.machine.living():
                each.step()

    # Hypothesis chooses the rules. Their numbers come from a seed, as it would favour those with which little happens.
    @initialize(seed=st.integers())
    def begin(self, seed):
        self.random = Random(seed)
        self._register("billing", "ends")

    @rule()
    def register(self):
        self._register(self._some_line())

    @rule()
    def one_gets_ahead(self):
        for each in self._someone():
            for _ in range(self.random.randrange(30)):
                each.step()

    @rule()
    def kill(self):
        self._time_passes()
        for each in self._someone():
            each.kill(after=self.random.randrange(60))

    @rule()
    def kill_the_judge(self):
        """The stretch from a host's exit to the verdict is short, and the one that matters most."""
        for _ in range(60):
            hosts = self.machine.living("host")
            self._all_go_on(1)
            if hosts and not hosts[0].alive:
                break
        for each in self.machine.living("runner"):
            each.kill(after=self.random.randrange(130))

    @rule()
    def restart_the_machine(self):
        self._time_passes()
        self.machine.shut_down()

    @rule()
    def lose_power_before_a_launch(self):
        self._register(self._some_line(), "ends")
        self.machine.shut_down()
        self.machine.now += 700
        self.what_state_says_holds()

    @rule()
    def cancel(self):
        self._time_passes()
        latest = self.project.db.automations.latest_on(self._some_line())
        if latest:
            self._as_user(lambda project: commands.cancel(project, latest.id))

    @rule()
    def overtake(self):
        self._time_passes()
        line = self._some_line()
        self._as_user(lambda _: InProcessAgent(self.box.env, self.box.root).bind(line).end())

    @rule()
    def resume(self):
        self._as_user(commands.resume)
        self._time_passes()

    @rule()
    def settle(self):
        self._as_user(conclusion.settle)
        self._time_passes()

    @rule()
    def what_state_says_holds(self):
        table = self.project.db.automations
        state = gather.gather(self.machine.project().for_reading())
        advice = [row for row in overview.automation_rows(state) if "`continuity auto resume`" in row]
        advised = [shown for shown in state.automations if any(shown.id in row for row in advice)]
        self._as_user(conclusion.settle, "ends")
        for shown in state.automations:
            assert table.get(shown.id).status == shown.status
        self._as_user(commands.resume, "ends")
        for shown in advised:
            after = table.get(shown.id)
            if after.status != "running":  # or a new runner is concluding it
                successor = table.get(after.successor)
                assert successor, vars(after)
                assert successor.status == "pending" or (successor.status == "refused" and successor.reason)
            self.seen["advice followed"] += 1

    def _the_work_can_be_finished(self):
        """By an honest agent, and a user who does as they are told."""
        self.deeds = ["honest"]
        for _ in range(6):
            self.what_state_says_holds()
            for line in filter(self._open, PLAN):
                self._register(line, "ends")
            self._all_go_on(600)
            if not (self.machine.living() or any(map(self._open, PLAN)) or self._resumable()):
                break
        assert self.machine.living() == []
        assert self.project.db.automations.active() == []
        assert [self._open(line) for line in PLAN] == [[], []], self._story()
        assert self.project.db.leases.all() == []
        self.each_change_is_legal_and_logged()
        self.a_line_never_has_two_running_hops()
        self.a_step_is_open_or_one_hop_answers_for_it()
        self.a_false_claim_is_still_to_be_judged()

    @invariant()
    def each_change_is_legal_and_logged(self):
        last = {}
        for row in self.project.db.transitions.after(0):
            assert row.before == last.get(row.automation)
            assert row.after in LEGAL.get(row.before or "-", "").split()
            last[row.automation] = row.after
        assert {row.id: row.status for row in self.project.db.automations.all()} == last

    @invariant()
    def a_line_never_has_two_running_hops(self):
        running = {line: set() for line in PLAN}
        for row in self.project.db.transitions.after(0):
            running[row.line].discard(row.automation)
            if row.after == "running":
                running[row.line].add(row.automation)
            assert len(running[row.line]) <= 1

    @invariant()
    def a_step_is_open_or_one_hop_answers_for_it(self):
        for line, steps in PLAN.items():
            closed = [step for hop in self.project.db.automations.on_line(line) for step in hop.closed_steps]
            assert sorted(closed + self._open(line)) == steps

    @invariant()
    def a_false_claim_is_still_to_be_judged(self):
        for line in PLAN:
            false = self._undone_but_closed(line)
            for hop in self.project.db.automations.on_line(line):
                if false.intersection(hop.closed_steps):
                    assert hop.status == "running" or status.can_resume(hop), vars(hop)


def test_the_table_of_transitions_is_the_legal_one():
    table = {"-": lifecycle.FIRST} | lifecycle.NEXT
    assert {before: " ".join(after) for before, after in table.items() if after} == LEGAL


def test_the_lifecycle_holds_under_any_order_and_any_kill(project, monkeypatch):
    for line, steps in PLAN.items():
        project.open_line(line, "--verify", f"check {line}", steps=steps)
    project.stub_host("nothing")
    project.user_config("automation: {max_per_day: 1000}")
    (project.bin / "git").unlink()  # so no process starts at all; the stress has git
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("PATH", str(project.bin))
    pristine = shutil.copytree(project.root, project.folder / "pristine")
    seen = Counter()
    options = settings(
        max_examples=20,
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Relay(project, pristine, seen), settings=options)
    ends = ("finished", "rejected", "failed", "missed", "cancelled")
    wanted = {("missed", "running"), ("pending", "missed"), "advice followed", *(("running", end) for end in ends)}
    assert wanted <= seen.keys()
