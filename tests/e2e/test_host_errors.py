"""The error texts that the quick tests use are those that the hosts print."""

import re

import pytest

from tests.e2e.test_launching import outcome_of
from tests.harness import HttpError
from tests.host_errors import FAILURES


@pytest.mark.parametrize("failure", FAILURES, ids=lambda failure: f"{failure.host}-{failure.status}")
def test_what_a_host_prints(world, model, repo, failure):
    host = world.host(failure.host)
    if failure.subscriber:
        world.env["CLAUDE_CODE_OAUTH_TOKEN"] = world.env.pop("ANTHROPIC_API_KEY")
    model.script = lambda request: HttpError(failure.status, error=failure.error, headers=dict(failure.headers))
    outcome = outcome_of(world, host, repo)

    assert re.fullmatch(re.escape(failure.text).replace("…", ".+"), outcome.error)
    assert outcome.trouble == failure.trouble
