import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from continuity.shell.classify import effect_of, only_commits, own_commands

READERS = r"""
ls -la
cat a b | sort | uniq -c | head -3
grep -rn '>' . 2>/dev/null || true
rg "a|b" src && echo done; wc -l *.py
cd src && git --no-pager log --oneline -5 2>&1
LC_ALL=C /usr/bin/sort a
sed -n '1,20p;/x/p' a
find . -name '*.py' -newer a
echo "${HOME} $USER \$(not run)" >&2
ls # ; rm a
git branch --show-current
git -C side stash list
continuity handoff billing --done 1
""".strip().split("\n")
WRITERS = r"""
echo x > a
echo x>>a
ls &>a
ls >& a
cat <> a
echo $(rm a)
echo "`rm a`"
cat <(rm a)
(rm a)
ls & rm a
ls#; rm a
echo 'open
find . -delete
find . -exec rm {} +
sed -i s/a/b/ a
sed -n 'w b' a
sort -ro a b
sort $FLAGS a
uniq a b
uniq *
tee a
rg --pre ./run x
git branch new
git stash
git diff --output=a
git -c core.pager=x log
PATH=. ls
./ls
xargs rm
echo "${x:-"'"}"; rm a #'
continuity done billing
continuity lock run billing -- ls
continuity lock release --force
""".strip().split("\n")
READERS += ["cat <<'END'\n$(rm a)\nEND", "cat <<-END\n\trm a\n\tEND\nls", "ls \\\n  -l"]
WRITERS += ["cat <<END\n$(rm a)\nEND", "cat <<END\nEND\nrm a", "ls\nrm a", "ls a\r#; rm a", 'echo "$\\\n(rm a)"']
WRITERS += ["cat <<END\n\tEND\nls '\nEND\nrm a #'", "echo " + "x" * (1 << 20)]


@pytest.mark.parametrize("line", READERS + WRITERS, ids=lambda line: line[:40])
def test_what_counts_as_a_write(line):
    assert effect_of(line).writes == (line in WRITERS)


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("git add -A && git commit -m 'a > b'", True),
        ("git commit -m \"$(cat <<'EOF'\nRound (per item)\nEOF\n)\"", True),
        ("git commit -m x && git push", False),
        ('git commit -m "$(make)"', False),
        ("git status > a", False),
    ],
)
def test_what_counts_as_only_a_commit(line, allowed):
    assert only_commits(line) == allowed


STARTS = ["cat", "echo", "ls", "sort", "uniq", "sed -n", "sed", "find .", "grep x", "printf", "cat <<E", "cat <<'E'"]
WORDS = ["a", "b", "*", "-o", "-i", "-delete", "--", "-", "p", "'w b'", "{a,b}", "2", "$x", "${x:-", "}", "E", "rm a"]
MARKS = [*" \t\r\n'\"\\#;&|<>$`()", "$(", "2>&1", ">/dev/null", "\nE\n", "\n\tE\n", "; rm a ", "; echo "]
pieces = st.sampled_from([f" {word}" for word in WORDS] + MARKS)
commands = st.builds(lambda start, rest: start + "".join(rest), st.sampled_from(STARTS), st.lists(pieces, max_size=7))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(max_examples=600, suppress_health_check=list(HealthCheck))
@given(line=commands.filter(lambda line: not effect_of(line).writes))
@example(line="uniq a")
def test_bash_changes_nothing_when_it_runs_what_we_call_read_only(tmp_path, line):
    tree = {"a": "2\n1\n1\n", "b": "3\n"}
    for path in tmp_path.iterdir():
        path.unlink()
    for name, text in tree.items():
        (tmp_path / name).write_text(text)
    options = {"cwd": tmp_path, "env": {"PATH": "/usr/bin:/bin"}, "capture_output": True, "timeout": 20}
    subprocess.run(["bash", "-c", line], input=b"", **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == tree


@pytest.mark.parametrize(
    ("line", "ours"),
    [
        ("continuity -C side state --line a", [("state", "--line", "a")]),
        ("cd src && .venv/bin/continuity state; continuity.exe log a", [("state",), ("log", "a")]),
        ("A=1 uv run continuity state", [("state",)]),
        ("env -i python3.12 -P -m continuity auto add", [("auto", "add")]),
        ("echo continuity state", []),
        ("pytest continuity state", []),
        ("uv run mypy continuity", []),
    ],
)
def test_our_own_command_is_recognised_however_it_is_started(line, ours):
    assert own_commands(effect_of(line).commands) == ours
