import pytest


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_prompt_is_short_and_holds_no_task(project, language):
    project.write(".continuity/config.yaml", f"language: {language}\n")
    check = "pytest -q tests/billing && ruff check billing"
    project.open_line("覆盖网络线", "--verify", check, "--note", "A fact", "--budget", "37")
    side = project.worktree()
    for hooks in (False, True):
        if hooks:
            project.stub_host("")
        for cwd in (project.root, side):
            prompt = project.run("gen-prompt", cwd=cwd).stdout
            assert len(prompt.encode()) <= 1000
            wanted = ("`continuity state --line 覆盖网络线`", ".continuity/lines/覆盖网络线.md", check, "37")
            assert all(words in prompt for words in wanted)
            assert not any(words in prompt for words in ("The goal", "vat.total", "A fact"))
            assert ("lock acquire" in prompt, "drafts/" in prompt) == (not hooks, hooks and cwd == side)


def test_the_line_is_never_guessed(lines):
    refused = lines.run("gen-prompt", code=1)
    assert refused.stdout == "" and "gen-prompt billing" in refused.stderr and "gen-prompt search" in refused.stderr
    assert lines.json("gen-prompt", lines.bundle("search"))["line"] == "search"
    assert lines.json("gen-prompt", lines.write("search.md", "## Goal\nx"), code=1)["reason"] == "not_a_bundle"
    lines.bundle().write_text("## Goal\nTBD\n")
    assert lines.json("gen-prompt", "billing", code=1)["reason"] == "placeholder"


def test_the_anchor_of_an_odd_name_runs_and_binds(project):
    name = "it's $HOME; `true` {{ x }}"
    project.open_line(name)
    prompt = project.run("gen-prompt").stdout
    agent = project.agent()
    assert f"The goal of {name}" in agent.prompt(prompt).context


def test_an_override_is_used(lines):
    template = "\ufeff{% if check is defined %}{{ line|upper }}{% endif %}: `{{ anchor }}`\r\n{{ bundle }}"
    lines.write(".continuity/templates/prompt.j2", template)
    expected = "BILLING: `continuity state --line billing`\n.continuity/lines/billing.md\n"
    assert lines.run("gen-prompt", "billing").stdout == expected


def test_bad_overrides_are_refused(lines):
    good = "`{{ anchor }}` {{ bundle }} "
    attempts = [
        "continuity state --line search",
        "{{ goal }}",
        "{{ line.__class__.__mro__ }}",
        "{% include 'config.yaml' %}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ '%99999999d' is odd }}",
        "{{ 'aaaa'|join('bbbb') }}",
        "{% for a in 'abc' %}{% endfor %}",
        "{% for a in line %}{% for b in line %}{% endfor %}{% endfor %}",
        "{{ " + "(" * 5000,
    ]
    for template in ["{{ bundle }}", "{{ anchor }}", *(good + attempt for attempt in attempts)]:
        lines.write(".continuity/templates/en/prompt.j2", template)
        assert lines.json("gen-prompt", "billing", code=1)["reason"] == "bad_template", template
