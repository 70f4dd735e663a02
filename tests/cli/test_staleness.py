import json
import re
import shutil

import pytest


@pytest.fixture
def feature(project):
    """On a branch, `listed` rests on vat.py and `bare` on no file. Git does not track the store."""
    project.write(".git/info/exclude", ".continuity/\n")
    project.git("switch", "-qc", "feature")
    project.write("vat.py", "rate = 21\n")
    project.commit()
    project.open_line("listed", "--file", "vat.py")
    project.open_line("bare")
    return project


def stale(box, **options):
    return {line["name"]: line["stale"] for line in box.json("state", **options)["lines"]}


def restamp(box, name, **changes):
    def changed(found):
        return f"stamp: {json.dumps(json.loads(found[1]) | changes)}"

    box.bundle(name).write_text(re.sub("stamp: (.*)", changed, box.bundle(name).read_text()))
    box.forget_record()


def test_an_edit_counts_committed_or_not_and_until_it_is_undone(feature):
    feature.write("vat.py", "rate = 22\n")
    assert stale(feature) == {"bare": [], "listed": ["vat.py changed"]}
    for _ in range(5):
        feature.commit()
    head = feature.run("state", "--line", "listed").stdout.partition("Goal")[0]
    assert re.search(r"STALE: vat.py changed, 5 commits since \(sealed \d+ s ago\)", head)
    feature.write("vat.py", "rate = 21\r\n")
    assert stale(feature)["listed"] == []
    (feature.root / "vat.py").unlink()
    assert stale(feature)["listed"] == ["vat.py deleted"]


def test_an_unrelated_commit_alarms_only_a_bundle_with_no_files(feature):
    feature.write("other.py", "x\n")
    feature.commit()
    assert stale(feature) == {"bare": ["1 commit since"], "listed": []}
    assert feature.line("listed")["remarks"] == ["1 commit since"]


def test_committing_the_store_or_amending_a_message_is_no_alarm(feature):
    feature.git("commit", "-q", "--amend", "-m", "Reworded")
    assert stale(feature) == {"bare": [], "listed": []}
    feature.git("add", "-f", ".continuity/lines")
    feature.commit()
    assert stale(feature) == {"bare": [], "listed": []}


def test_a_switch_a_rebase_and_a_squash_merge(feature):
    feature.git("switch", "-q", "main")
    assert stale(feature) == {
        "bare": ["sealed on branch feature", "sealed on other history"],
        "listed": ["vat.py changed"],
    }
    feature.write("other.py", "x\n")
    feature.commit()
    feature.git("rebase", "-q", "main", "feature")
    assert stale(feature) == {"bare": ["sealed on other history"], "listed": []}
    feature.git("switch", "-q", "main")
    feature.git("merge", "--squash", "feature")
    feature.commit()
    line = feature.line("listed")
    assert (line["stale"], line["remarks"]) == ([], ["sealed on branch feature", "sealed on other history"])


def test_a_commit_that_this_clone_lacks_spoils_no_other_verdict(feature):
    feature.open_line("abroad")
    restamp(feature, "abroad", commit="1" * 40)
    feature.commit("Empty")
    assert stale(feature) == {"abroad": ["sealed on other history"], "bare": [], "listed": []}


def test_age_is_a_reason_and_is_said_once(feature):
    restamp(feature, "listed", time="2020-01-01T00:00:00Z")
    assert feature.run("state", "--line", "listed").stdout.count(" days ago") == 1
    assert feature.json("handoff", "listed")["changed"]
    assert stale(feature)["listed"] == []


def test_uncommitted_files_are_the_default(project):
    project.write("税 率.py", "x\n")
    project.open_line()
    project.commit()
    project.run("handoff", "billing", "--done", "1")
    assert stale(project) == {"billing": []}
    project.write("税 率.py", "y\n")
    assert stale(project) == {"billing": ["税 率.py changed"]}


def test_files_as_people_list_them(project):
    spellings = ["src", "src/", "./src/a/b.py", "src/**/*.py", "*.py", "src\\a\\b.py", "src/a/b.py:12-20", "."]
    listed = [*spellings, "src/*.md", ".continuity/lines/billing.md", "later.py"]
    project.write("src/a/b.py", "x\n")
    project.run("handoff", "billing", "-", stdin=f"---\nfiles: {json.dumps(listed)}\n---\n## Goal\nShip\n")
    assert stale(project) == {"billing": []}
    project.write("src/a/b.py", "y\n")
    project.write("later.py", "")
    assert set(stale(project)["billing"]) == {"later.py created", *(f"{name} changed" for name in spellings)}


def test_a_tree_with_no_git(sandbox):
    shutil.rmtree(sandbox.root / ".git")
    sandbox.run("init")
    sandbox.open_line("billing", "--file", "vat.py")
    sandbox.write("vat.py", "changed\n")
    text = sandbox.run("state").stdout
    assert "not a git repository" in text and "STALE: vat.py changed" in text


def test_several_repositories_in_a_home_that_keeps_its_dotfiles_in_git(sandbox):
    sandbox.git("init", "-q", cwd=sandbox.home)
    sandbox.root = sandbox.home / "work"
    for name in ("api", "web"):
        folder = sandbox.write(f"{name}/main.py", "x\n").parent
        sandbox.git("init", "-q", "-b", name, cwd=folder)
        sandbox.commit(cwd=folder)
    sandbox.run("init")
    sandbox.open_line("bare")
    sandbox.write("web/main.py", "y\n")
    sandbox.open_line("listed")
    sandbox.write("web/main.py", "z\n")
    sandbox.commit(cwd=folder)
    assert [(row["path"], row["branch"]) for row in sandbox.json("state")["git"]] == [("api", "api"), ("web", "web")]
    assert stale(sandbox, cwd=folder) == {"bare": ["1 commit since in web"], "listed": ["web/main.py changed"]}


def test_a_store_in_a_subfolder_minds_only_that_folder(sandbox):
    top, sandbox.root = sandbox.root, sandbox.root / "apps" / "shop"
    sandbox.write("cart.py", "x\n")
    (sandbox.root / ".continuity").mkdir()
    sandbox.open_line("listed")
    sandbox.commit()
    sandbox.open_line("bare")
    sandbox.write(top / "vat.py", "changed\n")
    sandbox.commit()
    assert stale(sandbox) == {"bare": [], "listed": []}
    sandbox.write("cart.py", "y\n")
    sandbox.commit()
    assert stale(sandbox) == {"bare": ["2 commits since"], "listed": ["cart.py changed"]}


def empty(box, *options):
    shutil.rmtree(box.root / ".git")
    box.git("init", "-q", "-b", "main", *options)


def sha256(box):
    empty(box, "--object-format=sha256")
    box.commit()


def shallow(box):
    box.commit()
    box.git("clone", "-q", "--depth=1", box.root.as_uri(), box.folder / "clone")
    box.root = box.folder / "clone"


def mid_rebase(box):
    box.git("branch", "side")
    for branch in ("side", "main"):
        box.git("switch", "-q", branch)
        box.write("vat.py", branch)
        box.commit()
    box.git("rebase", "side", check=False)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (empty, "no commits yet"),
        (sha256, "SHA-256"),
        (shallow, "shallow"),
        (mid_rebase, "rebase in progress"),
        (lambda box: box.git("switch", "-q", "--detach"), "detached HEAD"),
        (lambda box: (box.bin / "git").unlink(), "git is not on PATH"),
    ],
)
def test_odd_repositories(sandbox, make, words):
    make(sandbox)
    sandbox.run("init")
    sandbox.open_line()
    text = sandbox.run("state").stdout
    assert words in text and "fresh" in text


def test_the_index_and_its_lock_are_left_alone(feature):
    index, lock = feature.root / ".git/index", feature.root / ".git/index.lock"
    feature.write("vat.py", "rate = 21\n")
    before = index.read_bytes(), index.stat().st_mtime_ns
    feature.run("state")
    feature.run("handoff", "listed")
    lock.write_text("theirs")
    assert "clean" in feature.run("state").stdout
    assert (index.read_bytes(), index.stat().st_mtime_ns, lock.read_text()) == (*before, "theirs")


def test_a_worktree_sees_the_main_store_and_its_own_branch(lines):
    deep = lines.worktree() / "src" / "deep"
    deep.mkdir(parents=True)
    lines.run("lock", "acquire", "billing", "--owner", "me")
    state = lines.json("state", cwd=deep)
    assert (state["git"][0]["branch"], state["locks"][0]["line"], len(state["lines"])) == ("side", "billing", 2)
    assert not list(deep.parents[1].rglob(".continuity"))


def test_a_listed_folder_has_what_git_has(project):
    project.write(".gitignore", "*.pyc\nbuild/\n")
    for path in ("src/page_cache/a.py", "src/venv/b.py", "build/out.js"):
        project.write(path, "x\n")
    project.open_line("billing", "--file", "src", "--file", "build")
    project.commit()
    project.write("src/a.pyc", "")
    project.write("src/dev.log", "")
    assert stale(project) == {"billing": []}
    for path in ("src/page_cache/a.py", "src/venv/b.py", "build/out.js"):
        project.write(path, "y\n")
        assert stale(project) == {"billing": [f"{path.split('/')[0]} changed"]}
        project.write(path, "x\n")


def many(box):
    (box.root / "src").mkdir()
    for number in range(20_001):
        (box.root / "src" / f"{number:05}").touch()


def test_with_git_a_folder_may_have_any_number_of_files(project):
    many(project)
    project.commit()
    project.open_line("billing", "--file", "src")
    project.write("src/20000", "x")
    assert stale(project) == {"billing": ["src changed"]}


def test_without_git_a_folder_that_is_too_large_is_not_called_fresh(sandbox):
    shutil.rmtree(sandbox.root / ".git")
    sandbox.run("init")
    many(sandbox)
    sandbox.open_line("billing", "--file", "src")
    text = sandbox.run("state").stdout
    assert "src is not fully checked: it has over 20,000 files" in text
    assert "fresh" not in text


def test_a_folders_stamp_of_format_1_is_judged_as_it_was_made(project):
    project.write("src/a.py", "x\n")
    project.open_line("billing", "--file", "src")
    restamp(project, "billing", files={"src": "63ad9b9c7760078d"})
    assert "fresh" in project.run("state").stdout
    project.write("src/page_cache/b.py", "x\n")
    assert "partly checked" in project.run("state").stdout
    project.write("src/a.py", "y\n")
    assert stale(project) == {"billing": ["src changed"]}


def test_files_past_the_stamps_fifty_are_checked_here_and_owned_up_to_elsewhere(project):
    for number in range(60):
        project.write(f"{number:02}.py", "x\n")
    project.open_line()
    project.commit()
    assert "fresh" in project.run("state").stdout
    project.write("59.py", "y\n")
    assert stale(project) == {"billing": ["59.py changed"]}
    project.forget_record()
    assert "10 more files not checked" in project.line("billing")["remarks"]


def test_large_data_stays_out_of_the_stamp_and_is_still_watched(project):
    with project.write("data.bin", "").open("wb") as file:
        file.truncate(20 << 20)
    project.open_line()
    assert "data.bin" not in project.bundle().read_text()
    assert stale(project) == {"billing": []}
    project.write("data.bin", "less")
    assert stale(project) == {"billing": ["data.bin changed"]}


def work(box, line, path, text):
    agent = box.agent(line)
    agent.shell(f"echo {text} > {path}")
    agent.hand_off(line, f"Go on after {text}")
    agent.stop()


def test_no_line_goes_stale_over_anothers_file(lines):
    lines.open_line("export")
    work(lines, "billing", "bill.py", "one")
    work(lines, "search", "find.py", "two")
    work(lines, "billing", "bill.py", "three")
    assert stale(lines) == {"billing": [], "export": [], "search": []}
    lines.commit()
    assert stale(lines) == {"billing": [], "export": [], "search": []}
    work(lines, "search", "bill.py", "four")
    assert stale(lines) == {"billing": ["bill.py changed"], "export": [], "search": []}
    lines.write("find.py", "by nobody's line\n")
    lines.commit()
    assert stale(lines)["export"] == ["2 commits since"]


def test_a_file_that_was_merely_uncommitted_goes_to_the_line_that_works_on_it(project):
    project.write("draft.py", "x\n")
    project.open_line("billing")
    project.open_line("search")
    agent = project.agent("search")
    agent.write("draft.py")
    assert stale(project)["billing"] == []
    agent.hand_off("search")
    agent.stop()
    assert stale(project) == {"billing": [], "search": []}
    assert project.line("billing")["remarks"] == ["search changed draft.py"]
