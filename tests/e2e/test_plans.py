"""`continuity run PLAN.md` on the real Claude Code, in a repository with nothing set up."""

import json

from tests.harness import Read, Say, Write, conversations

PLAN = """\
# Garden

## Validation Commands
- `test ! -e broken.txt || grep -q mended broken.txt`

### Task 1: Dig
- [ ] Turn the north bed

### Task 2: Sow
- [ ] Sow in rows of twelve

### Task 3: Water
- [ ] Fill the can
"""


def test_a_plan_runs_to_its_end(world, model, claude, repo):
    plan = repo / "PLAN.md"
    plan.write_text(PLAN)
    world.run("sh", "-c", "git add . && git commit -qm Plan", cwd=repo)
    bundle = repo / ".continuity/lines/plan.md"

    def ticks(count):
        return [Read(plan), Write(plan, PLAN.replace("[ ]", "[x]", count)), Say("Ticked.")]

    remaining = "## Goal\nGarden\n\n## Next\n1. Task 2: Sow\n2. Task 3: Water\n"
    model.script = conversations(
        [Write(repo / "dig.txt", "dug\n"), Read(bundle), Write(bundle, remaining), Say("Handed off.")],
        [Write(repo / "broken.txt", "broken\n"), *ticks(2)],
        [Read(repo / "broken.txt"), Write(repo / "broken.txt", "mended\n"), *ticks(2)],
        [Write(repo / "water.txt", "wet\n"), *ticks(3)],
    )
    done = world.run("continuity", "run", "PLAN.md", "--commit", "--json", cwd=repo)
    world.wait_idle(60)
    model.check()

    hops = json.loads(done.stdout)["lines"][0]["hops"]
    assert [hop["status"] for hop in hops] == ["finished", "rejected", "finished", "finished"]
    assert [hop["closed"] for hop in hops] == [["Task 1: Dig"], [], ["Task 2: Sow"], ["Task 3: Water"]]
    assert "Check: test ! -e broken.txt" in done.stderr
    given = ["- [ ] Sow in rows of twelve" in requests[0].text for requests in model.conversations]
    assert given == [False, True, True, False]
    assert plan.read_text() == PLAN.replace("[ ]", "[x]")
    assert world.run("git", "show", "HEAD~2:PLAN.md", cwd=repo).stdout == PLAN.replace("[ ]", "[x]", 1)
    assert world.run("git", "status", "--porcelain", "PLAN.md", cwd=repo).stdout == ""
