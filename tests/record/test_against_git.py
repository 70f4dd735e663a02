"""Whatever git does to the files, in whatever order: steps and notes are those that were sealed."""

import itertools
import json
import os
import re
from random import Random

import pytest

from tests.runner.helpers import configure
from tests.stress.forker import forker

SEEDS = range(int(os.environ.get("RECORD_SEEDS", "3")))
ROUNDS = 12
VERBS = ("Round", "Export", "Index", "Cache", "Sign", "Parse", "Merge", "Audit", "Queue", "Throttle", "Encrypt")
NOUNS = ("invoices", "refunds", "coupons", "parcels", "reviews", "tariffs", "ledgers", "baskets", "vendors", "quotes")
MANNERS = ("nightly", "lazily", "twice", "offline", "upstream", "safely", "early", "by region", "in bulk")


def with_step(text, step):
    return re.sub(r"(## Next\n(?:.+\n)*)", lambda section: f"{section[1]}1. {step}\n", text, count=1)


def without_step(text, step):
    return re.sub(rf"(?m)^\S+ {step}\n", "", text, count=1)


class Story:
    """One line, and what must be true of it."""

    def __init__(self, box, run, seed):
        self.box = box
        self.run = run
        self.random = Random(seed)
        self.names = map(" ".join, zip(*map(itertools.cycle, (VERBS, NOUNS, MANNERS)), strict=False))
        self.open = [next(self.names) for _ in range(4)]
        self.live = {}
        self.retracted = []
        self.told = []
        self.commits = [box.git("rev-parse", "HEAD")]
        self.branches = ["main"]
        box.open_line(steps=self.open)
        box.stub_host("only-script")
        box.write(box.home / "script", 'echo "$STEP" >> work.txt && continuity handoff billing --done "$STEP"')
        configure(box)
        # As for anyone whose host's settings must outlive `git clean`.
        box.run("install", "claude", "--user")

    def must(self, *arguments):
        [result] = self.run({"argv": arguments})
        assert result["code"] == 0, (self.told, result["output"])
        return result["output"]

    def play(self, move):
        self.told.append(move.__name__)
        move()
        [line] = json.loads(self.must("state", "--line", "billing", "--json"))["lines"]
        assert sorted(line["next"]) == sorted(self.open), self.told
        self.open = line["next"]
        notes = json.loads(self.must("note", "list", "billing", "--json"))
        assert {note["id"]: note["text"] for note in notes} == self.live, self.told
        assert not {note["id"] for note in line["notes"]}.intersection(self.retracted), self.told

    # What people and agents do

    def add_by_hand(self):
        self.open.append(next(self.names))
        self.must("handoff", "billing", "--add", self.open[-1])

    def close_by_hand(self):
        self.must("handoff", "billing", "--done", self.open.pop(0))

    def edit_by_hand(self):
        """Of whatever git has left in the file, and perhaps committed before it is sealed."""
        bundle = self.box.bundle()
        if not bundle.exists():
            return
        for _ in range(self.random.randint(1, 2)):
            self.open.append(next(self.names))
            bundle.write_text(with_step(bundle.read_text(), self.open[-1]))
            self.perhaps(self.commit)
        self.must("handoff", "billing")

    def close_by_agent(self, tree=None):
        agent = self.box.agent(cwd=tree)
        state = agent.prompt("Run `continuity state --line billing`.").context
        assert re.search(r"(?m)^1\. (.*)", state)[1] == self.open[0], self.told
        path = self.box.bundle()
        if tree:
            path = tree / ".continuity/drafts/billing.md"
        assert not agent.write(path, without_step(path.read_text(), self.open.pop(0))).refusal, self.told
        if self.random.random() < 0.5:
            agent.shell("git add -A && git commit -qm Step")
            self.commits.append(self.box.git("rev-parse", "HEAD", cwd=tree))
        assert not agent.stop().refusal, self.told

    def close_in_a_worktree_that_goes(self):
        tree = self.box.worktree(f"side{len(self.told)}")
        self.close_by_agent(tree)
        self.box.git("worktree", "remove", "--force", tree)

    def close_by_hop(self):
        added = self.box.json("auto", "add", "billing", "--host", "claude", code=None)
        if added["status"] != "pending":  # its work is on another branch, or git has merged its file into a new text
            self.must("handoff", "billing")
            self.must("auto", "add", "billing", "--host", "claude")
        assert self.box.settled()[-1]["status"] == "finished", self.told
        assert self.box.journal("given")[-1]["step"] == self.open.pop(0), self.told

    def add_note(self):
        text = f"Fact {len(self.told)} was measured."
        self.live[self.must("note", "add", "billing", text).strip()] = text

    def retract_note(self):
        if not self.live:
            self.add_note()
            self.commit()
        note = self.random.choice(list(self.live))
        self.must("note", "retract", note, "--why", "It was wrong.")
        del self.live[note]
        self.retracted.append(note)

    # What git does

    def perhaps(self, move):
        if self.random.random() < 0.6:
            move()

    def commit(self):
        self.box.commit()
        self.commits.append(self.box.git("rev-parse", "HEAD"))

    def reset(self):
        self.box.git("reset", "--hard", self.random.choice(self.commits))

    def check_out_files(self):
        self.box.git("checkout", self.random.choice(["HEAD", *self.commits]), "--", ".")

    def stash(self):
        self.box.git("stash", "-u")

    def unstash(self):
        self.box.git("stash", "apply", check=False)
        self.settle_conflicts()

    def clean(self):
        self.box.git("clean", "-xfd")

    def switch(self):
        if self.random.random() < 0.5:
            self.box.git("checkout", "-f", self.random.choice(self.branches))
            return
        self.branches.append(f"topic{len(self.told)}")
        self.box.git("checkout", "-f", "-b", self.branches[-1], self.random.choice(self.commits))

    def rebase(self):
        self.commit()
        strategy = self.random.choice([[], ["-Xours"], ["-Xtheirs"]])
        self.box.git("rebase", *strategy, self.random.choice(self.commits), check=False)
        while (self.box.root / ".git/rebase-merge").exists():
            self.settle_conflicts()
            self.box.git("-c", "core.editor=true", "rebase", "--continue", check=False)

    def settle_conflicts(self):
        for path in self.box.git("diff", "--name-only", "--diff-filter=U").splitlines():
            self.box.git("checkout", self.random.choice(["--ours", "--theirs"]), "--", path, check=False)
        self.box.git("add", "-A")


@pytest.mark.parametrize("seed", SEEDS)
def test_git_rewinds_no_step_and_no_note(project, seed):
    with forker(project) as run:
        story = Story(project, run, seed)
        work = [story.add_by_hand, story.close_by_hand, story.edit_by_hand, story.edit_by_hand, story.close_by_agent]
        work += [story.close_by_hop, story.close_in_a_worktree_that_goes, story.add_note, story.retract_note]
        git = [story.reset, story.check_out_files, story.stash, story.unstash, story.clean, story.switch, story.rebase]
        story.random.shuffle(work)
        for move in itertools.islice(itertools.cycle(work), ROUNDS):
            if len(story.open) < 2:
                story.play(story.add_by_hand)
            story.play(move)
            story.perhaps(story.commit)
            for accident in story.random.sample(git, 2):
                story.play(accident)
    assert not project.faults()
