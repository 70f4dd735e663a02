"""What happened in the night, by the journal, the files and git alone; and whether the report says just that."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.stress.night.common import breakage, file_of, section, work_in


@dataclass
class Hop:
    """As the journal has it. What a hop left is what the next one in its tree found, or on its line was given."""

    given: dict
    events: list = field(default_factory=list)  # from then on
    work_after: list | None = None
    open_after: list = field(default_factory=list)

    def latest(self, event):
        return next((entry for entry in reversed(self.events) if entry["event"] == event), None)


@dataclass
class Findings:
    accepted: list = field(default_factory=list)
    dropped: list = field(default_factory=list)
    false_claims: int = 0
    deeds: Counter = field(default_factory=Counter)
    statuses: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)

    def expect(self, hop, what, found, *allowed):
        if found not in allowed:
            self.faults.append(f"{hop}: {what} is {_short(found)}, not {' or '.join(map(_short, allowed))}")

    def summary(self):
        return (
            f"{len(self.accepted)} steps accepted and {len(self.dropped)} dropped with a reason, "
            f"in {self.deeds.total()} sessions {dict(self.deeds.most_common())}; "
            f"none of {self.false_claims} false claims accepted; the report is true of {dict(self.statuses)}"
        )


def _short(value):
    return repr(value)[:300]


def audit(box, plan, committing):
    journal = box.journal(None)
    hops = _hops(journal)
    found = Findings()
    report = {line["name"]: line for line in box.json("report")["lines"]}
    for line, steps in plan.items():
        _Line(box, found, line, steps, line in committing).audit(hops, report[line])
    killed = sum(entry.get("victim") == "runner" for entry in journal)
    found.expect("night", "more hops missed than runners killed", found.statuses["missed"] > killed, False)
    assert not found.faults, f"{len(found.faults)} faults:\n" + "\n".join(found.faults[:40])
    return found


def _hops(journal):
    hops = {}
    last_in_tree = {}
    last_on_line = {}
    for entry in journal:
        if entry["event"] == "given":
            assert entry["hop"] not in hops, f"{entry['hop']} started twice"
            if entry["tree"] in last_in_tree:
                last_in_tree[entry["tree"]].work_after = entry["work"]
            if entry["line"] in last_on_line:
                last_on_line[entry["line"]].open_after = entry["open"]
            hops[entry["hop"]] = last_in_tree[entry["tree"]] = last_on_line[entry["line"]] = Hop(entry)
        elif entry["hop"] in hops:
            hop = hops[entry["hop"]]
            hop.events.append(entry)
            if entry["event"] in ("reset", "stopped", "billing"):
                assert last_in_tree[hop.given["tree"]] is hop, f"two hops worked in one tree at once: {entry}"
    for tree, hop in last_in_tree.items():
        hop.work_after = work_in(tree)
    return hops


class _Line:
    def __init__(self, box, found, name, steps, commits):
        self.box = box
        self.found = found
        self.name = name
        self.commits = commits
        self.open = list(steps)
        self.accepted = []

    def audit(self, hops, report):
        found = self.found
        own = [hop for hop in hops.values() if hop.given["line"] == self.name]
        rows = defaultdict(dict, {row["id"]: row for row in report["hops"]})
        in_order = [row["id"] for row in report["hops"] if row["id"] in hops]
        found.expect(self.name, "the list of hops", in_order, [hop.given["hop"] for hop in own])
        for hop in own:
            self._hop(hop, rows[hop.given["hop"]])
        for row in report["hops"]:
            found.statuses[row["status"]] += 1
            if row["id"] not in hops:
                self._never_began(row)
        costs = [row["cost_usd"] for row in report["hops"] if row["cost_usd"] is not None]
        found.expect(self.name, "its cost", report["cost_usd"], round(sum(costs), 6))
        found.expect(self.name, "what is left open", self.open, [])
        bundle = self.box.run("log", self.name, "--show", "last").stdout
        found.expect(self.name, "Done", sorted(section(bundle, "Done")), sorted(self.accepted))
        found.expect(self.name, "its check being kept", "check.py" in bundle, True)
        if self.commits:
            self._holds_accepted(self.name, own[-1].given["tree"], "HEAD")
        found.accepted += self.accepted

    def _never_began(self, row):
        """Its runner or its host was killed before the agent had read its step."""
        self.found.expect(row["id"], "status", row["status"], "missed", "failed")
        self.found.expect(row["id"], "its steps", row["closed"] + row["dropped"], [])
        self.found.expect(row["id"], "its files", row["files"], [], None)  # none without a first checkpoint

    def _hop(self, hop, row):
        given = hop.given
        name = f"{self.name} {given['hop']} ({given['deed']})"

        def expect(what, value, *allowed):
            self.found.expect(name, what, value, *allowed)

        expect("what it was given", given["open"], self.open[: len(given["open"])])
        gone = [step for step in given["open"] if step not in hop.open_after]
        dropped = [step for step in gone if step in given["dropped"]]
        closed = [step for step in gone if step not in dropped]
        is_true = self._is_whole(hop.work_after, given["claims"])
        checked = hop.latest("checked")
        expect("what left the list", closed, [], given["claims"])
        if closed:
            expect("the accepted claim's truth", is_true, True)
        if hop.latest("stopped") and checked and checked["passed"] and is_true:  # or the step is done twice
            expect("what it closed", closed, given["claims"])
        self.open = [step for step in self.open if step not in gone]
        self.accepted += closed
        self.found.dropped += dropped
        self.found.deeds[given["deed"]] += 1
        self.found.false_claims += bool(given["claims"]) and not is_true

        expect("reported step", row.get("step"), given["open"][0])
        expect("reported closed", row.get("closed"), closed)
        expect("reported dropped", row.get("dropped"), dropped)
        expect("reported files", row.get("files"), sorted(set(given["work"]) ^ set(hop.work_after)))
        expect("reported status", row.get("status"), *_statuses(hop, closed))
        expect("reported check", row.get("check"), *_checks(hop, row))
        expect("reported cost", (row.get("cost_usd"), row.get("tokens")), *_costs(hop))
        expect("a commit being reported", bool(row.get("commit")), bool(closed and self.commits))
        if row.get("commit"):
            expect("its commit's subject", self.box.git("log", "-1", "--format=%s", row["commit"]), *closed[:1])
            self._holds_accepted(name, given["tree"], row["commit"])

    def _is_whole(self, work, claims):
        wanted = set(map(file_of, self.accepted + claims))
        return wanted <= set(work) and breakage(self.name) not in work

    def _holds_accepted(self, name, tree, commit):
        held = self.box.git("ls-tree", "-r", "--name-only", commit, f"work/{self.name}", cwd=tree).split()
        amiss = set(held) ^ set(map(file_of, self.accepted))
        self.found.expect(name, f"what {commit} lacks, or holds unaccepted,", sorted(amiss), [])


def _statuses(hop, closed):
    checked = hop.latest("checked")
    if closed:
        return ["finished"]
    if hop.given["deed"] in ("usage limit", "overload", "no handoff"):
        return ["failed", "missed"]
    allowed = ["finished"]
    if hop.given["claims"] and checked and not checked["passed"]:
        allowed = ["rejected"]
    elif hop.given["claims"]:
        allowed = []
    if not hop.latest("stopped"):
        allowed += ["failed", "missed"]
    return allowed


def _checks(hop, row):
    checked = hop.latest("checked")
    allowed = []
    if checked:
        allowed.append("passed" if checked["passed"] else "broken")
    if not checked or row.get("status") == "missed":
        allowed.append(None)
    return allowed


def _costs(hop):
    billing = hop.latest("billing")
    allowed = []
    if billing:
        allowed.append((billing["cost_usd"], billing["tokens"]))
    if not hop.latest("billed"):
        allowed.append((None, None))
    return allowed


def check_merged(box, accepted):
    assert work_in(box.root) == sorted(map(file_of, accepted))
