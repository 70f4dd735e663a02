"""A repository whose refs are in a reftable, which takes git 2.45 or later. `.ci/run` puts one in `.venv/git`."""

import shutil
import subprocess

import pytest

from tests.support import CHECKOUT


@pytest.fixture
def reftable(sandbox):
    """A line on `main`, whose last commit conflicts with that of `side`."""
    git = shutil.which("git", path=CHECKOUT / ".venv/git/bin") or shutil.which("git")
    usage = subprocess.run([git, "init", "-h"], capture_output=True, text=True)
    if "ref-format" not in usage.stdout + usage.stderr:
        pytest.skip("this git has no reftable")
    (sandbox.bin / "git").unlink()
    (sandbox.bin / "git").symlink_to(git)
    shutil.rmtree(sandbox.root / ".git")
    sandbox.git("init", "-q", "-b", "main", "--ref-format=reftable")
    sandbox.commit()
    for branch, rate in ((["-c", "side"], 21), (["main"], 22), (["main"], 23)):
        sandbox.git("switch", *branch)
        sandbox.write("vat.py", f"rate = {rate}\n")
        sandbox.commit()
    sandbox.run("init")
    sandbox.open_line()
    return sandbox


@pytest.mark.parametrize(("command", "commit"), [("cherry-pick", "side"), ("revert", "main~")])
def test_what_is_under_way_is_shown(reftable, command, commit):
    reftable.git(command, commit, check=False)
    assert f"{command} in progress" in reftable.run("state").stdout
    reftable.git(command, "--abort")
    assert "in progress" not in reftable.run("state").stdout


def test_a_branch_of_that_name_is_no_cherry_pick(reftable):
    reftable.git("branch", "CHERRY_PICK_HEAD")
    assert "in progress" not in reftable.run("state").stdout
