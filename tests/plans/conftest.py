import pytest

from tests.runner.helpers import configure

PLAN = "# Garden\n\n- [ ] dig\n- [ ] sow\n  - in rows\n- [ ] water\n"


@pytest.fixture
def garden(project):
    """A project with a committed PLAN.md of three tasks, and no line yet."""
    project.plan = project.write("PLAN.md", PLAN)
    project.git("add", "PLAN.md")
    project.git("commit", "-qm", "Plan")
    configure(project)
    yield project
    assert not project.faults()
