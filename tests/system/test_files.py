import os
import threading
import unicodedata

import pytest

from continuity.store import files
from continuity.system import filesystem, macos


def test_a_reader_only_delays_a_write(tmp_path):
    path = tmp_path / "bundle.md"
    path.write_text("old")
    with path.open() as reader:
        threading.Timer(0.5, reader.close).start()
        files.write_text(str(path), "new")
    assert path.read_text() == "new"


@pytest.mark.windows
@pytest.mark.portable
def test_a_reader_that_stays_is_named_and_nothing_is_lost(lines):
    with lines.bundle().open():
        refusal = lines.run("handoff", "billing", "--add", "Ship it", code=1).stderr
    assert "billing.md: another program has it open" in refusal
    assert "Ship it" not in lines.run("state", "--line", "billing").stdout
    lines.run("handoff", "billing", "--add", "Ship it")


@pytest.mark.windows
@pytest.mark.portable
def test_a_reader_that_stays_does_not_silently_lose_an_agents_handoff(lines):
    agent = lines.agent("billing")
    with lines.bundle().open():
        answers = [agent.hand_off("billing", "Ship it"), agent.stop()]
    assert "another program has it open" in repr(answers)
    agent.stop()
    assert "Ship it" in lines.run("log", "billing", "--show", "2").stdout


def test_a_read_only_file_can_be_removed(tmp_path):
    pack = tmp_path / "pack"
    pack.touch(0o444)
    pack.chmod(0o444)
    filesystem.remove(str(pack))
    assert not pack.exists()


@pytest.mark.portable
@pytest.mark.parametrize("damage", [b"", b"garbage" * 1000], ids=["empty", "garbage"])
def test_a_damaged_record_is_repaired(lines, damage):
    (lines.record / "state.db").write_bytes(damage)
    assert "is now" in lines.run("doctor", "--repair", code=None).stdout
    assert lines.line("billing")["name"] == "billing"


@pytest.mark.portable
def test_the_lock_needs_no_users_name(lines):
    lines.run("lock", "acquire", "billing")
    lines.run("lock", "release")


@pytest.mark.portable
def test_audit_expands_what_the_shell_did_not(lines):
    for _ in range(2):
        lines.agent().reply(1000)
    assert len(lines.json("audit", "*.jsonl", cwd=lines.home)["sessions"]) == 2
    assert lines.json("audit", "*.none", code=1)["reason"] == "no_such_file"


@pytest.mark.posix
@pytest.mark.parametrize(("case_counts", "expected"), [(False, "/Users/Shop/New.py"), (True, "/users/SHOP/New.py")])
def test_on_macos_a_path_is_spelt_as_its_volume_lists_it(fs, case_counts, expected):
    fs.is_case_sensitive = case_counts
    fs.create_dir("/Users/Shop")
    assert macos.real_path("/users/SHOP/New.py") == expected


@pytest.mark.posix
def test_on_macos_either_unicode_form_names_the_listed_one(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / unicodedata.normalize("NFD", "café")
    folder.mkdir()
    lstat = os.lstat
    monkeypatch.setattr(os, "lstat", lambda path: lstat(unicodedata.normalize("NFD", os.fspath(path))))
    assert macos.real_path(unicodedata.normalize("NFC", str(folder / "a"))) == str(folder / "a")
