"""Moving to the record. `format_1.json` is a store that release 0.1.0 wrote, with its folder and machine renamed."""

import io
import json
import os
import platform
import re
import shutil
import sqlite3
import subprocess
import tarfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from continuity.store import files
from continuity.system import process
from tests.cli.test_state import read_only
from tests.record.scenes import BUNDLE, STEPS, in_force, notes
from tests.runner.helpers import configure, statuses
from tests.stress.forker import forker
from tests.support import CHECKOUT, wait_for

FROZEN = Path(__file__).with_name("format_1.json").read_text(encoding="utf-8")
RELEASE = "9167b18"
PACKAGE = ("continuity", "hooks", "templates")
RUN = ".continuity/run"
KILL_EVERY = int(os.environ.get("KILL_EVERY", "7"))  # of the moments at which a move writes


def thaw(box):
    text = FROZEN.replace("/FOLDER", box.folder.as_posix()).replace("MACHINE", platform.node())
    text = re.sub(
        re.escape(box.folder.as_posix()) + r"[\w/.-]*", lambda path: json.dumps(str(Path(path[0])))[1:-1], text
    )
    frozen = json.loads(text)
    for path, content in frozen["files"].items():
        box.write(path, content)
    box.write(
        box.home / ".config/continuity/stores", f"# continuity stores, format 1\nhooks\t{os.path.normcase(box.root)}\n"
    )
    write_database(box, frozen["schema"], frozen["tables"])
    return frozen


def write_database(box, schema, tables):
    with closing(sqlite3.connect(box.root / RUN / "state.db")) as db, db:
        db.executescript(";".join([*schema, "PRAGMA user_version = 1"]))
        for table, rows in tables.items():
            for *columns, fields in rows:
                packed = zlib.compress(json.dumps(fields).encode())
                db.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(columns)}?)", [*columns, packed])


def assert_whole(box, frozen, record):
    assert not (box.root / RUN).exists()
    for path, content in frozen["files"].items():
        if not path.endswith(".lock"):
            assert (box.root / path.replace(RUN, record)).read_text(encoding="utf-8") == content
    with closing(sqlite3.connect(box.root / record / "state.db")) as db:
        for table, rows in frozen["tables"].items():
            found = [files.unpack(data) for (data,) in db.execute(f"SELECT data FROM {table}")]
            expected = json.loads(json.dumps([row[-1] for row in rows]).replace(f"{RUN}/", f"{record}/"))
            found = [row for row in found if row.get("text") != ""]  # which says that a line was removed
            assert sorted(found, key=str) == sorted(expected, key=str)


@pytest.mark.portable
def test_format_1_moves_while_a_hop_has_its_log_open(sandbox):
    frozen = thaw(sandbox)
    log = next((sandbox.root / RUN / "logs").iterdir())
    with log.open("ab", buffering=0) as hop:
        names = [line["name"] for line in sandbox.json("state")["lines"]]
        assert names == ["billing", "busy", "byhand", "later", "search"]
        hop.write(b"last words")
    assert len(sandbox.json("auto", "list")) == len(frozen["tables"]["automations"])
    assert (sandbox.record / "logs" / log.name).read_bytes().endswith(b"last words")
    assert not (sandbox.root / RUN).exists()
    assert "The goal of gone" in sandbox.run("log", "gone", "--show", "1").stdout


@pytest.mark.parametrize("record", [".git/continuity", ".continuity/record"], ids=["git", "no git"])
def test_format_1_opens_whole(sandbox, record):
    if record != ".git/continuity":
        shutil.rmtree(sandbox.root / ".git")
    frozen = thaw(sandbox)
    state = sandbox.json("state")
    assert_whole(sandbox, frozen, record)
    assert [line["name"] for line in state["lines"]] == ["billing", "busy", "byhand", "later", "search"]
    assert [lock["owner"] for lock in state["locks"]] == ["deploy"]
    assert state["warnings"] == []
    assert in_force(sandbox, "shut")["status"] == "done"
    assert f"{record}/salvage/search-" in sandbox.run("state", "--line", "search").stdout
    automations = sandbox.json("auto", "list")
    assert statuses(automations) == ["finished", "failed", "manual", "cancelled", "refused", *["missed"] * 3]
    assert sandbox.json("auto", "show", automations[0]["id"])["closed_steps"] == ["s1"]
    assert "billing.work" in sandbox.run("report", "--since", "36500d").stdout
    assert "The goal of gone" in sandbox.run("log", "gone", "--show", "1").stdout


def test_what_format_1_sealed_is_safe_from_git_afterwards(sandbox):
    frozen = thaw(sandbox)
    sandbox.run("state")
    sandbox.git("clean", "-xfd")
    sandbox.write(sandbox.bundle(), frozen["tables"]["versions"][0][-1]["text"])
    assert in_force(sandbox)["next"] == ["s2", "s3"]
    assert notes(sandbox) == ["草稿保留旧的取整方式。"]


def test_a_hook_moves_it_too(sandbox):
    thaw(sandbox)
    assert "1. s2" in sandbox.agent().prompt("continuity state --line billing").context
    assert not (sandbox.root / RUN).exists()
    assert not sandbox.faults()


def test_a_move_that_is_killed_at_any_step_is_finished_by_the_next(sandbox):
    def start_over():
        for folder in (".continuity", ".git/continuity"):
            shutil.rmtree(sandbox.root / folder, ignore_errors=True)
        return thaw(sandbox)

    command = ["note", "list"]
    with forker(sandbox) as run:
        start_over()
        [whole] = run({"argv": command, "die_at": 0})
        assert whole["moments"] > KILL_EVERY
        for moment in range(1, whole["moments"] + 1, KILL_EVERY):
            frozen = start_over()
            run({"argv": command, "die_at": moment})
            assert run({"argv": command})[0]["output"] == whole["output"]
            assert_whole(sandbox, frozen, ".git/continuity")


def test_several_commands_may_find_it_at_once(sandbox):
    frozen = thaw(sandbox)
    with forker(sandbox) as run:
        results = run(*[{"argv": ["log", "billing"]}] * 8)
    assert [result["output"].count("version") for result in results] == [2] * 8
    assert_whole(sandbox, frozen, ".git/continuity")


def test_a_killed_move_is_not_overwritten_by_what_the_earlier_release_then_stores(sandbox):
    frozen = thaw(sandbox)
    (sandbox.root / RUN / "state.db").rename(sandbox.root / RUN / "moving.db")
    write_database(sandbox, frozen["schema"], {})
    sandbox.run("state")
    assert_whole(sandbox, frozen, ".git/continuity")


@pytest.mark.parametrize("folder", [".", ".git"])
def test_where_it_cannot_be_moved_it_is_read_in_place(sandbox, folder):
    frozen = thaw(sandbox)
    state = json.loads(read_only(sandbox, sandbox.root / folder, "state", "--json").stdout)
    assert [lock["owner"] for lock in state["locks"]] == ["deploy"]
    assert [line["name"] for line in state["lines"]] == ["billing", "busy", "byhand", "later", "search"]
    assert "version 2" in read_only(sandbox, sandbox.root / folder, "log", "billing").stdout
    assert "取整" in read_only(sandbox, sandbox.root / folder, "note", "list", "billing").stdout
    sandbox.run("state")
    assert_whole(sandbox, frozen, ".git/continuity")


def test_a_sandbox_can_hand_off_and_add_a_note_before_it_is_moved(sandbox):
    thaw(sandbox)
    git = sandbox.root / ".git"
    assert read_only(sandbox, git, "handoff", "billing", "--done", "1").returncode == 0
    assert read_only(sandbox, git, "note", "add", "billing", "Half up.").returncode == 0
    assert in_force(sandbox)["next"] == ["s3"]
    assert notes(sandbox)[-1] == "Half up."


def test_a_damaged_database_is_kept_aside_and_its_versions_are_rescued(sandbox):
    thaw(sandbox)
    with closing(sqlite3.connect(sandbox.root / RUN / "state.db")) as db, db:
        db.execute("INSERT INTO leases VALUES ('x', '{')")
    sandbox.write(f"{RUN}/state.db.damaged-earlier", "")
    assert len(sandbox.json("log", "billing")["versions"]) == 2
    assert len(list(sandbox.root.glob(".git/continuity/state.db.damaged-*"))) == 2
    assert "which is damaged" in sandbox.faults()


def test_a_tree_that_gets_a_repository_keeps_its_record(sandbox):
    shutil.rmtree(sandbox.root / ".git")
    sandbox.run("init")
    sandbox.run("handoff", "billing", "-", stdin=BUNDLE)
    first = sandbox.bundle().read_text()
    sandbox.run("handoff", "billing", "--done", "1", "--note", "Half up.")
    sandbox.open_line("search")
    sandbox.run("remove", "search")
    sandbox.bundle().write_text(first)
    sandbox.git("init", "-q")
    sandbox.commit()
    assert "record" not in sandbox.git("ls-files")
    sandbox.run("state")
    sandbox.git("clean", "-xfd")
    shutil.rmtree(sandbox.root / ".continuity")
    assert [line["next"] for line in sandbox.json("state")["lines"]] == [STEPS[1:]]
    assert notes(sandbox) == ["Half up."]


@pytest.fixture
def release(sandbox):
    """The sandbox runs release 0.1.0, which `upgrade` replaces in place, as an installer would."""
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASE} in this checkout's git history")
    folder = sandbox.folder / "installed"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    sandbox.env["PYTHONPATH"] = str(folder)
    sandbox.run("init")
    sandbox.open_line(steps=("s1", "s2"))
    sandbox.stub_host("step")
    stub = sandbox.bin / "claude"
    stub.write_text(stub.read_text().replace(str(CHECKOUT / "tests"), str(folder / "tests")))
    configure(sandbox)
    yield folder
    sandbox.run("auto", "cancel", "--all", code=None)


def upgrade(folder):
    for name in PACKAGE:
        shutil.rmtree(folder / name)
        (folder / name).symlink_to(CHECKOUT / name)


def old_automation(box):
    with closing(sqlite3.connect(box.root / RUN / "state.db", timeout=30)) as db:
        return files.unpack(db.execute("SELECT data FROM automations").fetchone()[0])


def given(box):
    return [entry["step"] for entry in box.journal("given")]


def waiting_runner(box):
    """It starts its hop once the branch `work` is checked out."""
    box.git("checkout", "-qb", "work")
    box.run("auto", "add", "billing", "--until-done", "--in", "3s", env={"LOGIN": "kept"})
    box.git("checkout", "-q", "main")
    wait_for(lambda: old_automation(box).get("reason") == "waiting for branch work")
    return old_automation(box)["runner"]


def test_a_waiting_runner_is_replaced_and_each_hop_starts_once(sandbox, release):
    runner = waiting_runner(sandbox)
    upgrade(release)
    assert statuses(sandbox.json("auto", "list")) == ["pending"]
    assert not process.is_alive(runner)
    sandbox.git("checkout", "-q", "work")
    assert statuses(sandbox.settled()) == ["finished"] * 2
    assert given(sandbox) == ["s1", "s2"]
    assert ["LOGIN" in entry["env"] for entry in sandbox.journal("start")] == [True, True]


def test_a_runner_that_dies_of_its_code_being_replaced_can_be_resumed(sandbox, release):
    runner = waiting_runner(sandbox)
    upgrade(release)
    sandbox.git("checkout", "-q", "work")
    wait_for(lambda: not process.is_alive(runner))
    sandbox.run("doctor", "--repair", code=None)
    sandbox.run("auto", "resume")
    assert statuses(sandbox.settled())[-2:] == ["finished"] * 2
    assert given(sandbox) == ["s1", "s2"]


@pytest.mark.parametrize("moved_by", ["a command", "its own hook"])
def test_a_hop_that_was_running_finishes_and_hands_on(sandbox, release, moved_by):
    (sandbox.home / "behaviour").write_text("held")
    sandbox.run("auto", "add", "billing", "--until-done")
    wait_for(lambda: given(sandbox))
    hop = old_automation(sandbox)
    upgrade(release)
    if moved_by == "a command":
        assert [lock["line"] for lock in sandbox.json("state")["locks"]] == ["billing"]
    (sandbox.home / "go").touch()
    wait_for(lambda: not (sandbox.root / RUN).exists())
    assert statuses(sandbox.settled()) == ["finished"] * 2
    assert given(sandbox) == ["s1", "s2"]
    assert '"result"' in (sandbox.root / f".git/continuity/logs/{hop['id']}.log").read_text()


def test_the_earlier_release_leaves_the_record_alone_and_what_it_seals_is_taken_in(sandbox, release):
    newer = {"PYTHONPATH": ""}
    sandbox.run("handoff", "billing", "--done", "1", "--note", "Half up.", env=newer)
    database = sandbox.root / ".git/continuity/state.db"
    before = database.read_bytes()
    assert sandbox.line("billing")["next"] == ["s2"]
    sandbox.run("handoff", "billing", "--add", "s3", "--note", "Drafts too.")
    sandbox.run("doctor", "--repair", code=None)
    assert database.read_bytes() == before
    upgrade(release)
    assert [version["version"] for version in sandbox.json("log", "billing")["versions"]] == [1, 2, 3]
    sandbox.git("clean", "-xfd")
    assert in_force(sandbox)["next"] == ["s2", "s3"]
    assert notes(sandbox) == ["Half up.", "Drafts too."]
