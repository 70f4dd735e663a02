"""The real leases, on a database in memory, with the clocks and the processes in the test's hands."""

from contextlib import ExitStack
from itertools import combinations
from types import SimpleNamespace
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from continuity.ops.lock import leases
from continuity.rules.lease import LONGEST_CALL, has_lapsed
from continuity.store import database
from continuity.store.config import Config
from continuity.store.rows import Lease
from continuity.store.session import Session
from continuity.system import clock, process

IDLE, LONGEST_FOR = 900, 7200
trees, lines = st.sampled_from(["main", "side", "third"]), st.sampled_from(["billing", "search", "export"])
names = st.sampled_from(["a", "b", "blind"])  # the last one's host exports no pid


class Leases(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = SimpleNamespace(db=database.empty(), config=Config(lock_idle=IDLE))
        self.now, self.starts = {"wall": 1e9, "awake": 100.0, "boot": "0"}, {1: 0, 2: 0}
        self.patches = ExitStack()
        self.patches.enter_context(mock.patch.object(clock, "moment", lambda: dict(self.now)))
        self.patches.enter_context(mock.patch.object(process, "_start_time", self.starts.get))
        self.patches.enter_context(mock.patch.object(process, "boot_id", lambda: self.now["boot"]))
        self.sessions = {name: self.session(name) for name in ("a", "b", "blind")}

    def session(self, name):
        pid = {"a": 1, "b": 2}.get(name)
        identity = pid and process.identify(pid)
        return Session(id=name, host="codex", line="billing", running={}, pulse=dict(self.now), process=identity)

    def teardown(self):
        try:
            # Twice over: after a restart, a clock that was set back may be passing a lease's time again.
            self.wait(2 * max(LONGEST_CALL, LONGEST_FOR) + 1)
            assert leases.live(self.project) == [], "a lease that cannot end"
        finally:
            self.patches.close()

    def take(self, wanted, own):
        before = leases.live(self.project)
        competing = [held for held in before if wanted.tree == held.tree or wanted.line == held.line]
        in_the_way = [held for held in competing if {held.owner, held.session}.isdisjoint(own)]
        holder = leases.take(self.project, wanted, own)
        if holder:
            assert holder in competing and leases.live(self.project) == before
        else:
            assert not in_the_way
            assert self.project.db.leases.get(wanted.tree).line == wanted.line
        assert competing or not holder

    def alive(self, name):
        """A dead session fires no hook, so that is a new process, which may have the old one's pid."""
        session = self.sessions[name]
        if process.is_alive(session.process) is False:
            self.starts[session.process["pid"]] = self.now["awake"] + session.process["start"] + 10
            session.process = process.identify(session.process["pid"])
        session.pulse = dict(self.now)
        return session

    @rule(name=names, tree=trees, busy=st.booleans())
    def write(self, name, tree, busy):
        session = self.alive(name)
        session.running = {"call": {}} if busy else {}
        self.take(leases.of_session(self.project, session, tree), (name,))
        leases.renew(self.project, session)

    @rule(name=names)
    def any_hook(self, name):
        leases.renew(self.project, self.alive(name))

    @rule(name=names, line=lines)
    def end_turn_and_bind(self, name, line):
        others = [held for held in self.project.db.leases.all() if held.owner != name]
        leases.release(self.project, self.sessions[name])
        assert self.project.db.leases.all() == others
        self.sessions[name].line = line

    @rule(
        tree=trees,
        line=lines,
        owner=st.sampled_from(["deploy", "backup"]),
        lasting=st.sampled_from([60, LONGEST_FOR]),
    )
    def acquire(self, tree, line, owner, lasting):
        terms = {"idle": IDLE, "pulse": dict(self.now), "expires": self.now["wall"] + lasting}
        self.take(Lease(tree=tree, line=line, owner=owner, kind="manual", **terms), (owner,))

    @rule(tree=trees, line=lines, hop=st.sampled_from(["hop1", "hop2"]))
    def begin_hop(self, tree, line, hop):
        leases.give_up(self.project, hop)
        self.take(Lease(tree=tree, line=line, owner=hop, kind="hop", idle=IDLE, pulse=dict(self.now)), ())

    @rule(hop=st.sampled_from(["hop1", "hop2"]))
    def heartbeat(self, hop):
        leases.keep_alive(self.project, hop)

    @rule(name=st.sampled_from(["a", "b"]), reused=st.booleans())
    def die(self, name, reused):
        identity = self.sessions[name].process
        self.starts[identity["pid"]] = identity["start"] + 5 if reused else None
        assert all(held.owner != name for held in leases.live(self.project))

    @rule(seconds=st.sampled_from([1, 61, IDLE + 1, LONGEST_CALL + 1]))
    def wait(self, seconds):
        self.now["wall"] += seconds
        self.now["awake"] += seconds

    @rule(seconds=st.sampled_from([8 * 3600, -3600, -400 * 86400]))
    def sleep_or_set_the_clock(self, seconds):
        def sessions():
            return [held for held in leases.live(self.project) if held.expires is None]

        before = [held for held in sessions() if held.pulse["boot"] == self.now["boot"]]
        self.now["wall"] += seconds
        assert all(held in sessions() for held in before)

    @rule()
    def reboot(self):
        self.now.update(boot=self.now["boot"] + "+", awake=1.0, wall=self.now["wall"] + 30)
        assert not any(held.process for held in leases.live(self.project))

    @invariant()
    def one_holder_of_a_line(self):
        """Lapsed leases count too: any sign of life revives one. A tree has one row, so one holder."""
        for one, other in combinations(self.project.db.leases.all(), 2):
            assert one.line != other.line or one.owner == other.owner


TestLeases = Leases.TestCase
TestLeases.settings = settings(max_examples=150, stateful_step_count=30)


def test_a_lease_with_an_end_lapses_on_time_though_the_clock_is_set_back():
    lease = Lease(kind="manual", pulse={"wall": 1000, "awake": 0, "boot": ""}, expires=1060)
    assert not has_lapsed(lease, {"wall": 10, "awake": 59, "boot": ""}, None)
    assert has_lapsed(lease, {"wall": 10, "awake": 60, "boot": ""}, None)
    assert has_lapsed(lease, {"wall": 1060, "awake": 1, "boot": ""}, None)
