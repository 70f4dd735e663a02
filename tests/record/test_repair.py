"""`doctor --repair` loses no more than it says."""

import sqlite3
from contextlib import closing

import pytest

from tests.record.scenes import STEPS, in_force, notes


@pytest.fixture
def database(shop):
    """Git has rewound `billing`, and has brought the removed line `search` back."""
    shop.open_line("search")
    shop.commit()
    shop.run("handoff", "billing", "--done", "1", "--note", "Half up.")
    shop.run("remove", "search")
    shop.agent("billing").stop()
    shop.git("reset", "--hard")
    shop.git("clean", "-xfd")
    return shop.root / ".git/continuity/state.db"


def bad_version(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO versions (rowid, line, number, data) VALUES (-1, 'other', 1, '{')")


def bad_page(path):
    with closing(sqlite3.connect(path)) as db:
        [page] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'sessions'").fetchone()
        [size] = db.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-4096])


@pytest.mark.parametrize("damage", [bad_version, bad_page, cut_short])
def test_versions_that_can_be_read_stay_in_force(shop, database, damage):
    damage(database)
    assert "4 versions of 2 lines could be read" in shop.run("doctor", "--repair", code=None).stdout
    assert [line["next"] for line in shop.json("state")["lines"]] == [STEPS[1:]]
    assert notes(shop) == ["Half up."]


def test_when_none_can_be_read_it_says_that_lines_go_by_their_files(shop, database):
    database.write_bytes(b"\xff" * 8192)
    said = " ".join(shop.run("doctor", "--repair", code=None).stdout.split())
    assert "0 versions of 0 lines could be read" in said
    assert "goes by its file, which git may have rewound" in said
    assert in_force(shop)["next"] == STEPS
    assert notes(shop) == ["Half up."]
