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
git ls-files | xargs grep -n x
find . -print0 | xargs -0 -n 1 -I{} wc -l {}
sed -n -e 1p -e '/a\/b/,+2p' a
sed -ne '/^def/,/^$/{s|a|b|g;p}' a
git reflog -5
git log @{u}..
git diff HEAD@{1}..HEAD@{0}
git diff $(git merge-base HEAD main) --stat
git config user.name
git config --global --get-regexp alias
git branch -r --contains HEAD
git tag --sort=-v:refname -l 'v*'
git remote get-url origin
git stash show -p
git symbolic-ref --short HEAD
node --version; python3.12 --version; go version; java -version
(cd src && ls)
gh pr view 12 --json title
gh api repos/a/b/pulls --paginate --jq '.[].id'
curl -sS localhost/health
find . -name '*.py' -exec grep -l x {} \; -exec wc -l {} +
for f in *.py; do echo "== $f"; head -3 "$f"; done
ls | while IFS= read -r f; do wc -l "$f"; done
if [ -f a ]; then (cat a); else echo none; fi
{ ls; pwd; } | sort
top=$(git rev-parse --show-toplevel); ls "$top"
echo "$HOME"; sed -n 1p a
diff <(sort a) <(sort b)
awk -F, 'NR>1 && NR<9 || /x/ {print $2}' a
timeout 5 env LC_ALL=C sh -c 'ls | head'
command -v node && npm ls
tar -tzf a.tgz
continuity audit; continuity doctor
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
continuity audit --html a.html
continuity report --html=a.html
continuity install claude
continuity uninstall
continuity doctor --repair
continuity auto undo 12
echo -i | xargs sed -n p a
xargs -I{} sh -c 'cat {}'
xargs -e rm ls
echo rm a | xargs env
find . -exec grep x {} \; -delete
find . -exec uniq {} +
find . -exec sh -c 'cat {} > b' \;
find . -ok rm {} \;
sed -n -e p -e 'w b' a
sed -ne p -i a
sed -n 's/a/b/w c' a
sed 's/a/b/e' a
sed -n -f p a
git reflog expire --all
git config user.name Me
git config user.name --get
git config --unset user.name
git config edit
git branch -a -D old
git branch --format --list new
git tag -a v1
git remote -v add a b
git stash -m list
git symbolic-ref HEAD refs/heads/a
x=--output=a; git diff $x
sort {-o,a} b
sort -{n..o} a b
./deploy --version
node --version a.js
gh pr checkout 12
gh api repos/a/b/issues -f title=x
curl -sO localhost/a
for f in *; do rm "$f"; done
for PATH in .; do ls; done
PATH=.; ls
a=1 make
if rm a; then ls; fi
(ls) > a
echo $(ls > a)
echo $(ls #); rm a
ls() { rm a; }; ls
case a in a) rm a;; esac
cat <(ls)#; rm a
ls > >(tee a)
awk '{print > "b"}' a
awk 'BEGIN {system("rm a")}'
awk -i inplace 1 a
awk -f a b
sh -c 'rm a'
sh -c "ls $x"
sh a
env PATH=. ls
timeout 5 rm a
time -o a ls
nohup ls
tar -xf a.tar
xxd a b
""".strip().split("\n")
READERS += ["cat <<'END'\n$(rm a)\nEND", "cat <<-END\n\trm a\n\tEND\nls", "ls \\\n  -l"]
WRITERS += ["cat <<END\n$(rm a)\nEND", "cat <<END\nEND\nrm a", "ls\nrm a", "ls a\r#; rm a", 'echo "$\\\n(rm a)"']
WRITERS += ["(" * 5000 + "ls" + ")" * 5000, "echo " + "$(ls " * 5000, "env " * 5000 + "rm a"]
WRITERS += ["cat <<END\n\tEND\nls '\nEND\nrm a #'", "echo " + "x" * (1 << 20)]


@pytest.mark.parametrize("line", READERS + WRITERS, ids=lambda line: line[:40])
def test_what_counts_as_a_write(line):
    assert effect_of(line).writes == (line in WRITERS)


@pytest.mark.parametrize(
    ("line", "places"),
    [
        ("cd ../main && echo > f", ["../main/f"]),
        ("cd ../main; cd src; make", ["../main/src"]),
        ("git -C ../main checkout -- .", ["../main"]),
        ("git --work-tree=/main reset --hard", ["/main"]),
        ("env -C /main make", ["/main"]),
        ("bash -c 'cd /main && make'; make", ["/main"]),
        ("rm -f /main/a; cp /other/a /main/b", ["/main/a", "/main/b"]),
        ("find /main -delete", ["/main"]),
        ("find /main -exec rm {} +", ["/main/*"]),
        ("(cd /main && git log); make", []),
        ("cd /main && ls && cd - && make", []),
        ("pushd /main; ls; popd; make", []),
        ("git -C /main diff | patch", []),
        ("/main/.venv/bin/pytest /main/tests", []),
    ],
)
@pytest.mark.posix
def test_where_else_a_command_writes(line, places):
    effect = effect_of(line)
    assert [*effect.paths, *effect.places] == places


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
STARTS += [
    "(ls",
    "echo $(ls",
    'echo "$(ls',
    "ls | xargs",
    "find . -exec",
    "sh -c",
    "awk",
    "for x in -o; do",
    "x=-i; sed",
]
WORDS = ["a", "b", "*", "-o", "-i", "-delete", "--", "-", "p", "'w b'", "{a,b}", "2", "$x", "${x:-", "}", "E", "rm a"]
WORDS += ["{}", "+", "\\;", "-e", "cat", "sort", "uniq", "done", "'{print}'", "'ls >b'", ")", ')"', "<(ls)"]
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
