"""Plans are pure file logic, so they run on a fake file system, where a disk can fill up and root obeys modes."""

import os
from pathlib import Path

import pytest
from pyfakefs.helpers import reset_ids, set_uid

from continuity.errors import Refused
from continuity.ops.install.plan import Plan

pytestmark = pytest.mark.posix  # its fake disks have no access lists


@pytest.fixture(autouse=True)
def shop(fs):
    fs.create_dir(os.environ["HOME"])
    fs.create_file("/shop/vat.py")


@pytest.fixture
def not_root():
    set_uid(4321)
    yield
    reset_ids()


def write(path, text):
    plan = Plan()
    plan.write(path, text, "ours")
    plan.apply()


def discard(path):
    plan = Plan()
    plan.discard(path, "ours")
    plan.apply()


def test_nothing_is_written_until_the_plan_is_applied():
    plan = Plan()
    plan.write("/shop/a/settings", "new", "ours")
    assert plan.read("/shop/a/settings") == "new"
    assert os.listdir("/shop") == ["vat.py"]
    plan.apply()
    assert Path("/shop/a/settings").read_text() == "new"


def test_a_full_disk_undoes_the_earlier_writes(fs):
    fs.create_file("/shop/first", contents="old")
    fs.add_mount_point("/small", total_size=10)
    fs.create_file("/small/last", contents="old")
    plan = Plan()
    plan.write("/shop/first", "new", "ours")
    plan.write("/shop/made/second", "new", "ours")
    plan.write("/small/last", "x" * 100, "ours")

    with pytest.raises(OSError, match="No space"):
        plan.apply()

    assert Path("/shop/first").read_text() == "old"
    assert Path("/small/last").read_text() == "old"
    assert sorted(os.listdir("/shop")) == ["first", "vat.py"]
    assert os.listdir("/small") == ["last"]


@pytest.mark.parametrize("obstacle", ["/shop/a", "/shop/a/settings"])
def test_what_is_read_only_is_named_beforehand(fs, not_root, obstacle):
    fs.chmod("/shop", 0o777, force_unix_mode=True)
    fs.create_file("/shop/a/settings", contents="old")
    os.chmod(obstacle, 0o555)
    plan = Plan()
    plan.write("/shop/a/settings", "new", "ours")
    with pytest.raises(Refused, match=f"because of {obstacle}\\."):
        plan.check()


def test_a_file_that_changed_meanwhile_stops_every_write():
    plan = Plan()
    plan.write("/shop/first", "new", "ours")
    plan.write("/shop/second", "new", "ours")
    Path("/shop/second").write_text("theirs")
    with pytest.raises(Refused, match="has just changed"):
        plan.apply()
    assert Path("/shop/second").read_text() == "theirs"
    assert not Path("/shop/first").exists()


def test_a_byte_order_mark_stays_in_the_file_and_out_of_its_text(fs):
    fs.create_file("/shop/settings", contents="\ufeffold".encode())
    assert Plan().read("/shop/settings") == "old"
    write("/shop/settings", "new")
    assert Path("/shop/settings").read_bytes() == "\ufeffnew".encode()


@pytest.mark.parametrize("blank", [b"", b" \r\n", b"\xef\xbb\xbf"])
def test_a_file_that_was_blank_is_blank_again(fs, blank):
    fs.create_file("/shop/settings", contents=blank)
    write("/shop/settings", "new")
    assert Path("/shop/settings").read_bytes() == b"new"
    discard("/shop/settings")
    assert Path("/shop/settings").read_bytes() == blank


def test_only_the_folders_that_we_made_are_removed(fs):
    fs.create_dir("/shop/theirs")
    write("/shop/theirs/ours/settings", "new")
    discard("/shop/theirs/ours/settings")
    assert os.listdir("/shop/theirs") == []
