import pytest

from tests.record.scenes import BUNDLE
from tests.runner.helpers import configure, held_hop


@pytest.fixture
def shop(project):
    """The line `billing`, with four steps, two constraints and a check."""
    project.run("handoff", "billing", "-", stdin=BUNDLE)
    configure(project)
    yield project
    assert not project.faults()


@pytest.fixture
def hop(shop):
    """Acts as the session of a hop that has been given the first step."""
    return shop.inside(held_hop(shop))
