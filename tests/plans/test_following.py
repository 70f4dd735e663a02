"""A seeded property: however its user edits a plan, its steps are its open tasks, and closing one ticks that one."""

from hypothesis import given, settings
from hypothesis import strategies as st

from continuity.plans import reading, settling
from continuity.plans.following import Following
from continuity.store.rows import PlanLink

TITLES = st.sampled_from(["Dig", "Dig", "Dig the north bed", "Dig the south bed", "Sow", "T1 Net", "T2 Net"])
MOVES = st.sampled_from(["add", "remove", "toggle", "reword", "move", "close", "close"])


def written(tasks):
    return "".join(f"- [{box}] {title}\n" for box, title in tasks)


def looking(link, tasks):
    text = written(tasks)
    return Following(link, text, reading.read(text, "PLAN.md"))


def edited(tasks, move, at, title):
    box, old = tasks[at]
    if move == "add":
        tasks.insert(at, (" ", title))
    elif move == "remove" and len(tasks) > 1:
        del tasks[at]
    elif move == "toggle":
        tasks[at] = ({" ": "x", "x": " "}[box], old)
    elif move == "reword":
        tasks[at] = (box, title)
    elif move == "move":
        tasks.append(tasks.pop(at))


@settings(max_examples=300)
@given(st.lists(TITLES, min_size=1, max_size=5), st.lists(st.tuples(MOVES, st.integers(0, 9), TITLES), max_size=12))
def test_the_steps_are_the_open_tasks(titles, moves):
    tasks = [(" ", title) for title in titles]
    link = PlanLink(line="plan", path="PLAN.md", tasks=[], terms={}, terms_seen={})
    steps = []
    for move, number, title in [("close", 0, ""), *moves]:
        edited(tasks, move, number % len(tasks), title)
        now = looking(link, tasks)
        steps = now.take_in(steps, "user", lambda entry: True, 1).next
        places = [at for at, (box, _) in enumerate(tasks) if box == " "]
        assert [step.partition(" (")[0] for step in steps] == [tasks[at][1] for at in places]
        assert len(set(steps)) == len(steps)
        if move == "close" and steps:
            at = places[number % len(steps)]
            now.note_fates([], [steps.pop(number % len(steps))], steps)
            tasks[at] = ("x", tasks[at][1])
            assert settling.text_with(now, settling.due(now, steps, set(), False), steps) == written(tasks)
            now.entries[at].state = "done"
        link = now.store()
