import os

import pytest

from tests.git.shop import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A repository with one commit. The code under test runs in this process, in the sandbox's environment."""
    box = Shop(tmp_path)
    for name in list(os.environ):
        if name.startswith("GIT_") or name == "EMAIL":
            monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    return box
