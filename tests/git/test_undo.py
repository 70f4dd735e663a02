import os
import random
import shutil

import pytest

from continuity.errors import Refused
from continuity.git.checkpoints import undoing
from tests.git.shop import LINES, contents


def refuses(shop, spans, names):
    before = contents(shop.root)
    with pytest.raises(Refused) as refusal:
        shop.checkpoints.undo(spans)
    assert refusal.value.reason == "conflict"
    assert f" in {names}. " in refusal.value.message
    assert contents(shop.root) == before


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_middle_hop_goes_and_all_other_work_stays(shop, ending):
    shop.write("long.txt", LINES.replace("\n", ending))
    for number in (3, 10, 17):
        with shop.hop():
            shop.edit(number, f"hop {number}")
            shop.write(f"made/{number}/file", "x")
    shop.edit(25, "mine")
    assert shop.checkpoints.undo([shop.spans[1]]) == ["long.txt", "made/10/file"]
    expected = LINES.replace("line 3\n", "hop 3\n").replace("line 17", "hop 17").replace("line 25", "mine")
    assert (shop.root / "long.txt").read_bytes() == expected.replace("\n", ending).encode()
    assert sorted(os.listdir(shop.root / "made")) == ["17", "3"]
    assert shop.checkpoints.undo([shop.spans[1]]) == []


def test_several_hops_go_and_an_edit_between_them_stays(shop):
    with shop.hop():
        shop.edit(3, "first")
    shop.edit(20, "mine")
    with shop.hop():
        shop.edit(3, "second")
    shop.checkpoints.undo(shop.spans)
    assert (shop.root / "long.txt").read_text() == LINES.replace("line 20", "mine")


def test_a_conflict_changes_nothing_and_names_every_file(shop):
    (shop.root / "image").write_bytes(b"\0" + LINES.encode())
    with shop.hop():
        shop.edit(3, "hop")
        shop.edit(3, "hop", "image")
        shop.write("harmless", "x")
        shop.write("new", "x")
        (shop.root / "vat.py").unlink()
    shop.edit(3, "mine")
    shop.edit(25, "mine", "image")
    shop.write("new", "mine")
    shop.write("vat.py", "mine")
    refuses(shop, shop.spans, "image, long.txt, new, vat.py")


def test_a_mode_and_a_later_edit_are_merged(shop):
    file = shop.root / "long.txt"
    file.chmod(0o600)
    with shop.hop():
        file.chmod(0o700)
    shop.edit(1, "mine")
    shop.checkpoints.undo(shop.spans)
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text().startswith("mine")


def test_a_folder_that_holds_later_work_does_not_become_a_file_again(shop):
    shop.write(".gitignore", "*.log\n")
    with shop.hop():
        (shop.root / "vat.py").unlink()
        shop.write("vat.py/rate", "x")
    shop.write("vat.py/mine.log", "x")
    refuses(shop, shop.spans, "vat.py")


def test_nothing_is_written_through_a_link(shop):
    shop.write("src/a", "x")
    with shop.hop():
        shutil.rmtree(shop.root / "src")
    (shop.folder / "outside").mkdir()
    (shop.root / "src").symlink_to(shop.folder / "outside")
    refuses(shop, shop.spans, "src/a")


def test_a_file_that_a_hop_only_unignored_stays(shop):
    shop.write(".gitignore", ".env\ndata/\n")
    shop.write(".env", "mine")
    shop.write("data/a", "mine")
    before = contents(shop.root)
    with shop.hop():
        shop.write(".gitignore", "")
    assert shop.checkpoints.undo(shop.spans) == [".gitignore"]
    assert contents(shop.root) == before


def test_git_init_does_not_make_installed_packages_a_hops_work(shop):
    tree = shop.write(shop.folder / "plain/node_modules/a", "x").parents[1]
    shop.checkpoints = shop.checkpoints_of(tree)
    with shop.hop():
        shop.git("init", "-q", cwd=tree)
    assert shop.checkpoints.undo(shop.spans) == []


def test_work_in_a_submodule_comes_back(shop):
    shop.submodule("lib")
    shop.write("lib/mine", "mine")
    before = contents(shop.root)
    with shop.hop():
        shop.git("clean", "-fdq", cwd=shop.root / "lib")
    shop.checkpoints.undo(shop.spans)
    assert contents(shop.root) == before


def test_a_failure_half_way_is_rolled_back(shop, monkeypatch):
    with shop.hop():
        shop.write("new/file", "x")
        shop.edit(1, "hop")
        shop.write("vat.py", "hop")
    before = contents(shop.root)
    replace = os.replace

    def fail_on_vat(source, target):
        if target.endswith("vat.py"):
            raise OSError("No space left on device")
        replace(source, target)

    monkeypatch.setattr(undoing.os, "replace", fail_on_vat)
    with pytest.raises(Refused, match="No space"):
        shop.checkpoints.undo(shop.spans)
    assert contents(shop.root) == before


def scramble(root, chance):
    for _ in range(4):
        path = root.joinpath(*chance.choices("ab", k=chance.randint(1, 3)))
        for step in [*reversed(path.parents), path]:
            if step.is_relative_to(root) and (step.is_symlink() or step.is_file()):
                step.unlink()
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        kind = chance.choice(["text", "binary", "link", "nothing"])
        if kind == "link":
            path.symlink_to(chance.choice(["a", "b", "..", "nowhere"]))
        elif kind != "nothing":
            path.write_bytes({"text": b"a\r\n", "binary": b"\0"}[kind] * chance.randint(0, 3))
            path.chmod(chance.choice([0o644, 0o755]))


@pytest.mark.parametrize("seed", range(12))
def test_any_hops_can_be_undone_in_turn_or_together(shop, seed):
    chance = random.Random(seed)
    scramble(shop.root, chance)
    shop.commit()
    states = []
    for _ in range(4):
        states.append(contents(shop.root))
        with shop.hop():
            scramble(shop.root, chance)
    shop.checkpoints.undo(shop.spans[3:])
    assert contents(shop.root) == states[3]
    shop.checkpoints.undo(shop.spans[:3])
    assert contents(shop.root) == states[0]
