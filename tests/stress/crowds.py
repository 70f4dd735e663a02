"""Many processes at one instant."""

from tests.stress.forker import forker

LINES = ("billing", "search", "网络线")


def open_lines(box):
    box.run("init")
    for line in LINES:
        box.open_line(line)


def race(box, random, rounds, racers=32):
    """One winner. In every other round the lease is there to be taken over, having lapsed."""
    open_lines(box)
    winners = set()
    with forker(box) as run:
        for number in range(rounds):
            jobs = [{"argv": ["lock", "acquire", random.choice(LINES), "--owner", f"o{n}"]} for n in range(racers)]
            codes = [result["code"] for result in run(*jobs)]
            assert sorted(codes) == [0] + [75] * (racers - 1), codes
            winners.add(codes.index(0))
            winner = jobs[codes.index(0)]["argv"]
            assert [lease["owner"] for lease in box.rows("leases")] == [winner[-1]]
            ending = [*winner, "--for", "0.001s"] if number % 2 else ["lock", "release", *winner[-2:]]
            assert run({"argv": ending})[0]["code"] == 0
    return f"{rounds} races of {racers}: one winner each ({len(winners)} different), every loser exited 75"


def writers(box, random, rounds, crowd=16):
    """Each closes the first open step or adds a note, so a lost update leaves a step open or a note missing."""
    open_lines(box)
    steps = [f"step-{number}" for number in range(rounds * crowd + 1)]
    box.open_line("billing", steps=steps)
    notes, closed = {line: [] for line in LINES}, 0
    with forker(box) as run:
        for number in range(rounds):
            jobs = []
            for writer in range(crowd):
                text, sealing = f"Writer {writer} in round {number}.", random.random() < 0.5
                line = "billing" if sealing else random.choice(LINES)
                argv = ["handoff", line, "--done", "1", "--note", text] if sealing else ["note", "add", line, text]
                jobs.append({"argv": argv})
                notes[line].append(text)
                closed += sealing
            assert [result for result in run(*jobs) if result["code"]] == []
    assert box.line("billing")["next"] == steps[closed:]
    for line, texts in notes.items():
        assert sorted(note_texts(box, line)) == sorted(texts)
    assert len([row for row in box.rows("versions") if row["line"] == "billing"]) == closed + 2
    return f"{crowd} writers, {rounds} rounds: all {closed} sealings and {rounds * crowd} notes kept"


def note_texts(box, line):
    from continuity.store import notes, paths

    return [note.text for note in notes.load(paths.Store(str(box.root)), line)]
