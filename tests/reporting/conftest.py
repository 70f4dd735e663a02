import pytest

from tests.reporting.record import Record


@pytest.fixture
def record(lines):
    made = Record(lines)
    yield made
    made.close()
