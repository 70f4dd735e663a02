import pytest

from tests.audit.transcripts import FORMATS


@pytest.fixture(params=FORMATS)
def written(request):
    """An empty transcript in each host's format."""
    return FORMATS[request.param]()
