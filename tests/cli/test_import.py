import shlex

RIVALS = (
    "# It's ours\n## What's next\n1. Parse\n2. Print\n## Next actions\n1. Price\n2. Sell\n## Blockers\n- No sheet\n"
)


def test_the_command_that_a_question_gives_works(project):
    project.write("my notes.md", RIVALS)
    asked = project.run("import", "my notes.md", "--line", "ferry", "--goal", "It sails", code=1).stderr
    assert not project.bundle("ferry").exists()
    command = next(row for row in asked.splitlines() if row.startswith("  continuity import"))
    shown = project.run(*shlex.split(command)[1:]).stdout
    assert "Goal, from the command line:\n  It sails\n" in shown
    assert 'Steps, from "What\'s next":\n  1. Parse\n  2. Print\n' in shown
    assert "Blockers:\n  - No sheet\n" in shown
    assert project.line("ferry")["next"] == ["Parse", "Print"]
    assert "No sheet" in project.run("state", "--line", "ferry").stdout


def test_it_names_the_open_work_that_it_left(project):
    project.write("H.md", "## Goal\nIt sails\n## Next\n1. Parse\n2. Print\n3. Why?\n## Remaining\n- Price\n")
    result = project.json("import", "H.md", "--line", "ferry")
    assert result["also_open"] == [{"heading": "Remaining", "line": 7, "items": 1}]
    assert result["not_steps"] == ["- Why?"]


def test_it_shows_steps_uncut_and_says_which_to_check(project):
    long = "Parse " + ", ".join(f"row {number}" for number in range(40))
    project.write("H.md", f"## Goal\nIt sails\n## Next\n1. {long}\n2. Consider tickets\n3. Future ideas: a bar\n")
    shown = project.run("import", "H.md", "--line", "ferry").stdout
    assert f"  1. {long}\n" in shown
    assert "  2. Consider tickets\n     Check this one: it may be only an idea.\n" in shown
    assert "  (for some day) Future ideas: a bar\n" in shown
